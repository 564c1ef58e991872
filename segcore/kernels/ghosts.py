"""Finds ghosts: places that differ from the background because something has left them.

An object's outline is an edge in the frame. A ghost's is an edge in the background only.
"""

from segcore.kernels.clusters import cluster_at, set_centroid
from segcore.kernels.frame import seen_pairs
from segcore.kernels.language import kernel, stage
from segcore.kernels.morphology import clear, dilate
from segcore.kernels.runs import run_at, span_bits
from segcore.kernels.vectors import lowest_bit, to_flags
from segcore.layout import FRAME_STEP, LANES, MODEL_STEP, TILE_ROWS
from segcore.state import Bits, Shorts, State

EVERY_SECOND_PAIR = 0x5555


@kernel
def _step(luma: Shorts, colour: Shorts, inside: int, outside: int) -> int:
    return abs(luma[inside] - luma[outside]) + 2 * abs(colour[inside] - colour[outside])


@kernel
def _has(plane: Bits, pair: int) -> bool:
    return (plane[pair >> 4] >> (pair & (LANES - 1))) & 1 == 1


@kernel
def _sample(s: State, region: int, pair: int, outwards: int, depth: int) -> None:
    """Add up the step across the outline at one pair, in the frame and in the background."""
    inside, outside = pair - depth * outwards, pair + (depth + 1) * outwards
    if not _has(s.raw, inside):
        inside = pair
    if _has(s.watched, outside):
        s.regions[region + FRAME_STEP] += _step(s.frame_luma, s.frame_colour, inside, outside)
        s.regions[region + MODEL_STEP] += _step(s.model_luma, s.model_colour, inside, outside)


@kernel
def sample_outline(s: State, run: int, region: int) -> None:
    """Sample the part of the outline that a run has: every second row, and every second pair."""
    row, start, end = run_at(s, run)
    first = row * s.pitch
    if row & 1:
        _sample(s, region, first * LANES + start, -1, 1)
        _sample(s, region, first * LANES + end - 1, 1, 1)
    for column in range(start >> 4, (end + LANES - 1) >> 4):
        for beside in (-s.pitch, s.pitch):
            bare = (
                span_bits(column, start, end) & EVERY_SECOND_PAIR & ~s.raw[first + column + beside]
            )
            while bare:
                _sample(s, region, (first + column) * LANES + lowest_bit(bare), beside * LANES, 2)
                bare &= bare - 1


@stage
def learn_ghosts(s: State) -> None:
    """Make the frame the background in and around what `raw` marks, and clear `raw`."""
    dilate(s, s.raw, s.spare)
    clear(s, s.raw)
    for tile in range(s.active_count):
        for row in range(TILE_ROWS):
            block = s.active[tile] + row * s.pitch
            chosen = s.spare[block] & ~s.mask[block]
            if chosen:
                set_centroid(s, cluster_at(s, block, 0), seen_pairs(s, block), to_flags(chosen))
