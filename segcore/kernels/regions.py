"""Measures the labelled regions, and keeps those that are objects."""

from segcore.kernels.language import kernel
from segcore.kernels.outline import is_object, sample_outline
from segcore.kernels.runs import count_span, paint_span, run_at, set_run
from segcore.layout import (
    AREA,
    BOTTOM,
    CONTRAST,
    KNOWN,
    LEFT,
    NEW_EDGES,
    PIXELS,
    REGION_FIELDS,
    RIGHT,
    RUN_FIELDS,
    RUN_REGION,
    STIRRED,
    SUM_X,
    SUM_Y,
    TOP,
    VERDICT,
)
from segcore.state import State

MIN_OUTLINE = 2
TOO_SMALL, DISMISSED, GHOST = -1, -2, -3


@kernel
def _region_of(s: State, run: int) -> int:
    return s.runs[run * RUN_FIELDS + RUN_REGION] * REGION_FIELDS


@kernel
def measure_regions(s: State) -> None:
    for field in range(s.region_count * REGION_FIELDS):
        s.regions[field] = 0
    for run in range(s.run_count):
        row, start, end = run_at(s, run)
        at = _region_of(s, run)
        middle = row * s.pitch * 16 + ((start + end) >> 1)
        s.regions[at + AREA] += end - start
        s.regions[at + KNOWN] += count_span(s, s.mask, row, start, end)
        s.regions[at + STIRRED] += count_span(s, s.stirred, row, start, end)
        s.regions[at + CONTRAST] += (end - start) * abs(
            s.tones[middle] - s.tones[middle + 2 * s.tone_size]
        )
        s.regions[at + NEW_EDGES] += count_span(s, s.edges, row, start, end)


@kernel
def judge_regions(s: State, by_outline: bool) -> None:
    """Give each region its number among the kept ones, or the reason why it goes."""
    if by_outline:
        for run in range(s.run_count):
            if s.regions[_region_of(s, run) + AREA] >= s.min_area:
                sample_outline(s, run, _region_of(s, run))
    kept = 0
    for at in range(0, s.region_count * REGION_FIELDS, REGION_FIELDS):
        if s.regions[at + AREA] < s.min_area:
            s.regions[at + VERDICT] = TOO_SMALL
        elif by_outline and s.regions[at + NEW_EDGES] ** 2 < MIN_OUTLINE * s.regions[at + AREA]:
            s.regions[at + VERDICT] = DISMISSED
        elif by_outline and not is_object(s, at):
            s.regions[at + VERDICT] = GHOST
        else:
            s.regions[at + VERDICT] = kept
            kept += 1


@kernel
def _add_to_blob(s: State, at: int, y: int, left: int, right: int) -> None:
    table, pixels = s.regions, right - left
    if table[at + RIGHT] == 0:
        table[at + LEFT], table[at + TOP] = left, y
    table[at + LEFT], table[at + RIGHT] = min(table[at + LEFT], left), max(table[at + RIGHT], right)
    table[at + BOTTOM] = y + 1
    table[at + PIXELS] += pixels
    table[at + SUM_X] += pixels * (left + right - 1)
    table[at + SUM_Y] += pixels * y


@kernel
def publish_regions(s: State) -> bool:
    """Paint the new mask, and leave the kept runs in the frame's own pixels.

    Returns whether anything was dismissed.
    """
    kept, any_dismissed = 0, False
    s.foreground_area = 0
    for run in range(s.run_count):
        row, start, end = run_at(s, run)
        at = _region_of(s, run)
        if s.regions[at + VERDICT] == DISMISSED:
            paint_span(s, s.dismissed, row, start, end)
        elif s.regions[at + VERDICT] == GHOST:
            paint_span(s, s.from_left, row, start, end)
            any_dismissed = True
        elif s.regions[at + VERDICT] != TOO_SMALL:
            paint_span(s, s.mask, row, start, end)
            s.foreground_area += end - start
            y, left, right = (
                row + s.shake_y,
                max(2 * start + s.shake_x, 0),
                min(2 * end + s.shake_x, s.width),
            )
            if 0 <= y < s.height and left < right:
                _add_to_blob(s, at, y, left, right)
                set_run(s, kept, y, left, right)
                s.runs[kept * RUN_FIELDS + RUN_REGION] = at // REGION_FIELDS
                kept += 1
    s.run_count = kept
    return any_dismissed
