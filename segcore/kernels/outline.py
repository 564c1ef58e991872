"""Tells objects from light and from ghosts, by what lies across a region's outline.

An object's outline is an edge in the frame. A ghost's is an edge in the background only. The
outline of a patch of light is no edge at all, or one that both already had.
"""

from segcore.kernels.clusters import cluster_at
from segcore.kernels.language import kernel
from segcore.kernels.runs import run_at, span_bits
from segcore.kernels.vectors import lowest_bit
from segcore.layout import (
    AREA,
    CB,
    CR,
    DEPTH,
    FRAME_BLOCK,
    FRAME_EDGE,
    KNOWN,
    LANES,
    LEVEL_BITS,
    MODEL_EDGE,
    OUTLINE,
    STEP,
    STIRRED,
    Y1,
    Y2,
)
from segcore.state import State

INSIDE_PAIRS = 1
OUTSIDE_PAIRS = 1
GHOST_STILL = 50
GHOST_MOVING = 30
STILL_PERCENT = 15
SOFT_PERCENT = 0
SUDDEN_PERCENT = 40


@kernel
def _frame_at(s: State, row: int, pair: int) -> tuple[int, int, int]:
    at = (row * s.pitch + (pair >> 4)) * FRAME_BLOCK + (pair & 15)
    return s.seen[at + Y1] + s.seen[at + Y2], s.seen[at + CB], s.seen[at + CR]


@kernel
def _model_at(s: State, row: int, pair: int) -> tuple[int, int, int]:
    at, model = cluster_at(s, row * s.pitch + (pair >> 4), 0) + (pair & 15), s.clusters
    luma = model[at + Y1] + model[at + Y2]
    return luma >> LEVEL_BITS, model[at + CB] >> LEVEL_BITS, model[at + CR] >> LEVEL_BITS


@kernel
def _distance(one: tuple[int, int, int], other: tuple[int, int, int]) -> int:
    return abs(one[0] - other[0]) + 2 * (abs(one[1] - other[1]) + abs(one[2] - other[2]))


@kernel
def luma_difference(s: State, row: int, pair: int) -> int:
    """Between the frame and the background, summed over the pair's two pixels."""
    return abs(_frame_at(s, row, pair)[0] - _model_at(s, row, pair)[0])


@kernel
def _sample(s: State, region: int, row: int, pair: int, down: int, right: int) -> None:
    """Compare the two sides of the outline at a pair; (down, right) points out of the region."""
    out_row, out_pair = row + down * (1 + 2 * OUTSIDE_PAIRS), pair + right * (1 + OUTSIDE_PAIRS)
    in_row, in_pair = row - down * 2 * INSIDE_PAIRS, pair - right * INSIDE_PAIRS
    if min(out_row, out_pair, in_row, in_pair) < 0:
        return
    if max(out_row, in_row) >= s.height or 2 * max(out_pair, in_pair) >= s.width:
        return
    if not (s.raw[in_row * s.pitch + (in_pair >> 4)] >> (in_pair & 15)) & 1:
        in_row, in_pair = row, pair
    frame_in, frame_out = _frame_at(s, in_row, in_pair), _frame_at(s, out_row, out_pair)
    model_in, model_out = _model_at(s, in_row, in_pair), _model_at(s, out_row, out_pair)
    change_in = (frame_in[0] - model_in[0], frame_in[1] - model_in[1], frame_in[2] - model_in[2])
    change_out = (
        frame_out[0] - model_out[0],
        frame_out[1] - model_out[1],
        frame_out[2] - model_out[2],
    )
    s.regions[region + OUTLINE] += 1
    s.regions[region + FRAME_EDGE] += _distance(frame_in, frame_out)
    s.regions[region + MODEL_EDGE] += _distance(model_in, model_out)
    s.regions[region + STEP] += _distance(change_in, change_out)
    s.regions[region + DEPTH] += _distance(frame_in, model_in)


@kernel
def sample_outline(s: State, run: int, region: int) -> None:
    """Sample the part of the outline that a run has: every second row, and every fourth pixel."""
    row, start, end = run_at(s, run)
    if row & 1:
        _sample(s, region, row, start, 0, -1)
        _sample(s, region, row, end - 1, 0, 1)
    for column in range(start >> 4, (end + LANES - 1) >> 4):
        for down in range(-1, 2, 2):
            bare = span_bits(column, start, end) & 0x5555 & ~s.raw[(row + down) * s.pitch + column]
            while bare:
                _sample(s, region, row, column * LANES + lowest_bit(bare), down, 0)
                bare &= bare - 1


@kernel
def is_object(s: State, region: int) -> bool:
    table = s.regions
    area, frame_edge = table[region + AREA], table[region + FRAME_EDGE]
    if 200 * (area - table[region + KNOWN]) > SUDDEN_PERCENT * s.width * s.height:
        return False
    still = 100 * table[region + STIRRED] < STILL_PERCENT * area
    if 100 * frame_edge < (GHOST_STILL if still else GHOST_MOVING) * table[region + MODEL_EDGE]:
        return False
    return 100 * table[region + STEP] >= SOFT_PERCENT * table[region + DEPTH]
