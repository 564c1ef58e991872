"""Measures the labelled regions, and judges each to be an object, a ghost or nothing."""

from segcore.kernels.clock import is_young
from segcore.kernels.ghosts import is_sure, outline_is_gone, sample_outline
from segcore.kernels.language import kernel, stage
from segcore.kernels.morphology import clear, dilate
from segcore.kernels.runs import (
    fill_holes,
    find_runs,
    label_runs,
    paint_span,
    region_of,
    run_at,
    span_bits,
)
from segcore.kernels.vectors import load, store
from segcore.layout import (
    AREA,
    DROPPED,
    GHOST,
    KEPT_EDGES,
    LANES,
    LATELY_STIRRED,
    NEW_EDGES,
    OBJECT,
    REGION_FIELDS,
    STIRRED,
    VERDICT,
)
from segcore.state import Bits, State

_EACH_QUARTER = 0x0001_0001_0001_0001
STILL_PERCENT = 15
# The most that a ghost's outline steps in the frame, against its step in the background.
GHOST_PERCENT = 40
YOUNG_GHOST_PERCENT = 55
ATTACHED_GHOST_PERCENT = 30


@kernel
def _count_in_quarters(bits: int) -> int:
    """Four counts of 16 bits at once. On Arm, each count alone is a trip to the vector unit."""
    bits -= bits >> 1 & 0x5555 * _EACH_QUARTER
    bits = (bits & 0x3333 * _EACH_QUARTER) + (bits >> 2 & 0x3333 * _EACH_QUARTER)
    bits = bits + (bits >> 4) & 0x0F0F * _EACH_QUARTER
    return bits + (bits >> 8) & 0x001F * _EACH_QUARTER


@stage
def measure_regions(s: State) -> None:
    """Label the runs, count what each region holds, and drop the small ones."""
    label_runs(s)
    for field in range(s.region_count * REGION_FIELDS):
        s.regions[field] = 0
    for run in range(s.run_count):
        row, start, end = run_at(s, run)
        at = region_of(s, run)
        s.regions[at + AREA] += end - start
        counts = 0
        for column in range(start >> 4, (end + LANES - 1) >> 4):
            block = row * s.pitch + column
            planes = s.stirred[block] | s.lately_stirred[block] << 16
            planes |= s.new_edges[block] << 32 | s.kept_edges[block] << 48
            counts += _count_in_quarters(planes & span_bits(column, start, end) * _EACH_QUARTER)
        for field in (STIRRED, LATELY_STIRRED, NEW_EDGES, KEPT_EDGES):
            s.regions[at + field] += counts & 0xFFFF
            counts >>= 16
    for at in range(0, s.region_count * REGION_FIELDS, REGION_FIELDS):
        s.regions[at + VERDICT] = DROPPED if s.regions[at + AREA] < s.min_area else OBJECT


@stage
def find_regions(s: State) -> None:
    find_runs(s, s.raw)
    if s.cleans_up:
        fill_holes(s)
    measure_regions(s)


@stage
def reject_light_and_ghosts(s: State) -> bool:
    """Returns whether any region is not dropped."""
    table, found = s.regions, False
    for run in range(s.run_count):
        at = region_of(s, run)
        if (
            table[at + VERDICT] == OBJECT
            and 100 * table[at + LATELY_STIRRED] < STILL_PERCENT * table[at + AREA]
        ):
            sample_outline(s, s.raw, run, at)
    for at in range(0, s.region_count * REGION_FIELDS, REGION_FIELDS):
        new = table[at + NEW_EDGES]
        if outline_is_gone(s, at, YOUNG_GHOST_PERCENT if is_young(s) else GHOST_PERCENT):
            # A dropped region is learnt too, but only if it stays.
            table[at + VERDICT] = GHOST if is_sure(s, at) else DROPPED
        elif 4 * new * new < table[at + AREA] or 2 * new < table[at + KEPT_EDGES]:
            # An object has new edges along at least half a side, and hides most of the old ones.
            table[at + VERDICT] = DROPPED
        found |= table[at + VERDICT] != DROPPED
    return found


@stage
def paint_regions(s: State, verdict: int, plane: Bits) -> bool:
    """Make `plane` the regions with this verdict, and return whether there are any."""
    clear(s, plane)
    found = False
    for run in range(s.run_count):
        if s.regions[region_of(s, run) + VERDICT] == verdict:
            row, start, end = run_at(s, run)
            paint_span(s, plane, row, start, end)
            found = True
    return found


@stage
def find_attached_ghosts(s: State) -> bool:
    """Paint `ghosts` with those that still touch whoever left them: judge the still parts alone."""
    dilate(s, s.lately_stirred, s.spare)
    for at in range(s.first_block, s.end_block, LANES):
        store(s.spare, at, load(s.raw, at) & load(s.mask, at) & ~load(s.spare, at))
    find_runs(s, s.spare)
    measure_regions(s)
    for run in range(s.run_count):
        if s.regions[region_of(s, run) + VERDICT] == OBJECT:
            sample_outline(s, s.spare, run, region_of(s, run))
    for at in range(0, s.region_count * REGION_FIELDS, REGION_FIELDS):
        if is_sure(s, at) and outline_is_gone(s, at, ATTACHED_GHOST_PERCENT):
            s.regions[at + VERDICT] = GHOST
    return paint_regions(s, GHOST, s.ghosts)
