"""Finds ghosts: places that differ from the background because something has left them.

An object's outline is an edge in the frame. A ghost's is an edge in the background only.
"""

from segcore.kernels.clusters import cluster_at, set_centroid
from segcore.kernels.frame import seen_pairs
from segcore.kernels.language import kernel, stage
from segcore.kernels.morphology import dilate
from segcore.kernels.runs import run_at, span_bits
from segcore.kernels.vectors import lowest_bit, to_flags
from segcore.layout import AREA, FRAME_STEP, LANES, MODEL_STEP, OPEN_SAMPLES, TILE_ROWS
from segcore.state import Bits, Shorts, State

EVERY_SECOND_PAIR = 0x5555
# A short outline can mislead, and a visitor learnt by mistake would leave a blob behind.
SURE_AREAS = 10  # times the least area


@kernel
def _step(luma: Shorts, colour: Shorts, inside: int, outside: int) -> int:
    return abs(luma[inside] - luma[outside]) + 2 * abs(colour[inside] - colour[outside])


@kernel
def _has(plane: Bits, pair: int) -> bool:
    return (plane[pair >> 4] >> (pair & (LANES - 1))) & 1 == 1


@kernel
def _sample(s: State, plane: Bits, region: int, pair: int, outwards: int, depth: int) -> None:
    """Add up the step across the outline at one pair, in the frame and in the background."""
    inside, outside = pair - depth * outwards, pair + (depth + 1) * outwards
    if not _has(plane, inside):
        inside = pair
    if _has(s.watched, outside):
        s.regions[region + OPEN_SAMPLES] += not _has(s.raw, outside)
        s.regions[region + FRAME_STEP] += _step(s.frame_luma, s.frame_colour, inside, outside)
        s.regions[region + MODEL_STEP] += _step(s.model_luma, s.model_colour, inside, outside)


@kernel
def sample_outline(s: State, plane: Bits, run: int, region: int) -> None:
    """Sample the outline along a run of `plane`: every second row, and every second pair."""
    row, start, end = run_at(s, run)
    first = row * s.pitch
    if row & 1:
        _sample(s, plane, region, first * LANES + start, -1, 1)
        _sample(s, plane, region, first * LANES + end - 1, 1, 1)
    for column in range(start >> 4, (end + LANES - 1) >> 4):
        for beside in (-s.pitch, s.pitch):
            bare = (
                span_bits(column, start, end) & EVERY_SECOND_PAIR & ~s.raw[first + column + beside]
            )
            while bare:
                _sample(
                    s, plane, region, (first + column) * LANES + lowest_bit(bare), beside * LANES, 2
                )
                bare &= bare - 1


@kernel
def outline_is_gone(s: State, region: int, percent: int) -> bool:
    return 100 * s.regions[region + FRAME_STEP] < percent * s.regions[region + MODEL_STEP]


@kernel
def is_sure(s: State, region: int) -> bool:
    """It is large, and a whole side or so borders on background, unlike a patch of a plain coat."""
    area, samples = s.regions[region + AREA], s.regions[region + OPEN_SAMPLES]
    return area > SURE_AREAS * s.min_area and 2 * samples * samples > area


@stage
def learn_ghosts(s: State) -> None:
    """Make the frame the background in and around what `ghosts` marks, but not under the mask."""
    dilate(s, s.ghosts, s.spare)
    for tile in range(s.active_count):
        for row in range(TILE_ROWS):
            block = s.active[tile] + row * s.pitch
            chosen = s.spare[block] & ~s.mask[block]
            if chosen:
                set_centroid(s, cluster_at(s, block, 0), seen_pairs(s, block), to_flags(chosen))
