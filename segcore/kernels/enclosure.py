"""Keeps the part of the foreground that an object's edges enclose.

Looking left, right, up or down from inside an object, one meets a wall (one of its edges) before
leaving the foreground or seeing the background's own edges. From a patch of light or a soft shadow
one doesn't, even where it touches an object. The border of the watched area is a wall too.
"""

from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import count_bits
from segcore.layout import LANES
from segcore.state import Bits, State

ALL = (1 << LANES) - 1


@kernel
def _shelter_beside(s: State, sheltered: Bits, neighbour: int) -> int:
    return ((sheltered[neighbour] & s.raw[neighbour]) | ~s.watched[neighbour]) & ALL


@kernel
def _spread_sideways(seeds: int, passable: int, rightwards: bool) -> int:
    """Flood `seeds` along the set bits of `passable`, doubling the reach at each step."""
    for reach in (1, 2, 4, 8):
        seeds |= passable & (seeds << reach if rightwards else seeds >> reach)
        passable &= passable << reach if rightwards else passable >> reach
    return seeds


@kernel
def _shelter(s: State, block: int, vertical: Bits, sideways: Bits, forwards: bool) -> None:
    """Mark the pairs with a wall above and to the left, or else below and to the right."""
    raw, step = s.raw[block], 1 if forwards else -1
    walls, passable = raw & s.walls[block], raw & ~s.kept_edges[block]
    vertical[block] = walls | (passable & _shelter_beside(s, vertical, block - step * s.pitch))
    beside = _shelter_beside(s, sideways, block - step)
    entering = beside >> (LANES - 1) if forwards else (beside << (LANES - 1)) & ALL
    seeds = walls | (passable & entering) | (~s.watched[block] & ALL)
    sideways[block] = _spread_sideways(seeds, passable, forwards)


@stage
def keep_enclosed(s: State) -> None:
    """Remove from `raw` what has walls on fewer than three sides, or two if it was foreground."""
    for listed in range(s.raw_count):
        _shelter(s, s.raw_blocks[2 * listed], s.walled_above, s.walled_left, True)
        last = s.raw_blocks[2 * (s.raw_count - 1 - listed)]
        _shelter(s, last, s.walled_below, s.walled_right, False)
    for listed in range(s.raw_count):
        block = s.raw_blocks[2 * listed]
        above, below = s.walled_above[block], s.walled_below[block]
        left, right = s.walled_left[block], s.walled_right[block]
        an_axis, each_axis = (above & below) | (left & right), (above | below) & (left | right)
        s.raw[block] &= (an_axis & each_axis) | ((an_axis | each_axis) & s.mask[block])
        s.enclosed_area += count_bits(s.raw[block])
        s.fresh_area += count_bits(s.raw[block] & ~s.near_mask[block])
