"""Measures the labelled regions, and turns those that are objects into the mask and the blobs."""

from segcore.kernels.ghosts import sample_outline
from segcore.kernels.language import kernel, stage
from segcore.kernels.runs import paint_span, run_at, set_run, span_bits
from segcore.kernels.vectors import count_bits
from segcore.layout import (
    AREA,
    BEHIND,
    BLOB_FIELDS,
    BOTTOM,
    CONTRAST,
    FRAME_STEP,
    KEPT_EDGES,
    LANES,
    LEFT,
    MODEL_STEP,
    MOVING,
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

# A region's verdict is one of these, or, once it has one, its blob's number plus one.
OBJECT, DROPPED, GHOST = 0, -1, -2
STILL_PERCENT = 15
GHOST_PERCENT = 40


@kernel
def _region_of(s: State, run: int) -> int:
    return s.runs[run * RUN_FIELDS + RUN_REGION] * REGION_FIELDS


@stage
def measure_regions(s: State) -> None:
    for field in range(s.region_count * REGION_FIELDS):
        s.regions[field] = 0
    for run in range(s.run_count):
        row, start, end = run_at(s, run)
        at = _region_of(s, run)
        s.regions[at + AREA] += end - start
        for column in range(start >> 4, (end + LANES - 1) >> 4):
            block, span = row * s.pitch + column, span_bits(column, start, end)
            s.regions[at + STIRRED] += count_bits(s.stirred[block] & span)
            s.regions[at + NEW_EDGES] += count_bits(s.new_edges[block] & span)
            s.regions[at + KEPT_EDGES] += count_bits(s.kept_edges[block] & span)
    for at in range(0, s.region_count * REGION_FIELDS, REGION_FIELDS):
        s.regions[at + VERDICT] = DROPPED if s.regions[at + AREA] < s.min_area else OBJECT


@stage
def reject_light_and_ghosts(s: State) -> bool:
    """Returns whether any region is not dropped."""
    table, found = s.regions, False
    for run in range(s.run_count):
        at = _region_of(s, run)
        if (
            table[at + VERDICT] == OBJECT
            and 100 * table[at + STIRRED] < STILL_PERCENT * table[at + AREA]
        ):
            sample_outline(s, run, at)
    for at in range(0, s.region_count * REGION_FIELDS, REGION_FIELDS):
        new = table[at + NEW_EDGES]
        if 100 * table[at + FRAME_STEP] < GHOST_PERCENT * table[at + MODEL_STEP]:
            table[at + VERDICT] = GHOST
        elif 4 * new * new < table[at + AREA] or 2 * new < table[at + KEPT_EDGES]:
            # An object has new edges along at least half a side, and hides most of the old ones.
            table[at + VERDICT] = DROPPED
        found |= table[at + VERDICT] != DROPPED
    return found


@kernel
def _blob_of(s: State, region: int, y: int) -> int:
    """The number of the region's blob, which is begun at its first row."""
    if s.regions[region + VERDICT] == OBJECT:
        at = s.blob_count * BLOB_FIELDS
        for field in range(BLOB_FIELDS):
            s.blobs[at + field] = 0
        s.blobs[at + LEFT], s.blobs[at + TOP] = s.width, y
        s.blobs[at + MOVING] = 1000 * s.regions[region + STIRRED] // s.regions[region + AREA]
        s.blob_count += 1
        s.regions[region + VERDICT] = s.blob_count
    return s.regions[region + VERDICT] - 1


@kernel
def _add_to_blob(s: State, blob: int, y: int, left: int, right: int, middle: int) -> None:
    at, pixels = blob * BLOB_FIELDS, right - left
    s.blobs[at + LEFT] = min(s.blobs[at + LEFT], left)
    s.blobs[at + RIGHT] = max(s.blobs[at + RIGHT], right)
    s.blobs[at + BOTTOM] = y + 1
    s.blobs[at + PIXELS] += pixels
    s.blobs[at + SUM_X] += pixels * (left + right - 1) >> 1
    s.blobs[at + SUM_Y] += pixels * y
    s.blobs[at + CONTRAST] += pixels * abs(s.frame_luma[middle] - s.model_luma[middle]) >> 1
    s.blobs[at + BEHIND] += pixels * s.model_luma[middle] >> 1


@stage
def publish_regions(s: State) -> bool:
    """Paint the objects into `mask` and the ghosts into `raw`, and return whether there are ghosts.

    The objects' runs are left in the frame's own pixels, with the shake put back.
    """
    kept, has_ghosts = 0, False
    for run in range(s.run_count):
        row, start, end = run_at(s, run)
        region = _region_of(s, run)
        if s.regions[region + VERDICT] == GHOST:
            paint_span(s, s.raw, row, start, end)
            has_ghosts = True
        elif s.regions[region + VERDICT] != DROPPED:
            paint_span(s, s.mask, row, start, end)
            y = row + s.shake_y
            left, right = max(2 * start + s.shake_x, 0), min(2 * end + s.shake_x, s.width)
            if 0 <= y < s.height and left < right:
                blob, middle = _blob_of(s, region, y), row * s.pitch * LANES + ((start + end) >> 1)
                _add_to_blob(s, blob, y, left, right, middle)
                set_run(s, kept, y, left, right)
                s.runs[kept * RUN_FIELDS + RUN_REGION] = blob
                kept += 1
    s.run_count = kept
    return has_ghosts
