"""Dilation and erosion by a 3 x 3 square of pairs, on bit planes, 256 pairs at a time.

Pairs that aren't watched count as outside the picture, and the outside is neutral.
"""

from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import load, shift_down_bits, store
from segcore.layout import LANES, TILE_ROWS
from segcore.state import Bits, Lanes, State


@kernel
def block_count(s: State) -> int:
    return s.bands * TILE_ROWS * s.pitch


@kernel
def clear(s: State, plane: Bits) -> None:
    for at in range(0, block_count(s), LANES):
        store(plane, at, 0)


@kernel
def widen(left: Lanes, bits: Lanes, right: Lanes) -> Lanes:
    """Set the bits beside each set bit, carrying between neighbouring blocks."""
    carried = shift_down_bits(left, LANES - 1) | (right << (LANES - 1))
    return bits | (bits << 1) | shift_down_bits(bits, 1) | carried


@kernel
def _column(s: State, source: Bits, at: int, flip: int) -> Lanes:
    above = (load(source, at - s.pitch) ^ flip) & load(s.watched, at - s.pitch)
    below = (load(source, at + s.pitch) ^ flip) & load(s.watched, at + s.pitch)
    return above | below | ((load(source, at) ^ flip) & load(s.watched, at))


@stage
def _grow(s: State, source: Bits, result: Bits, flip: int) -> None:
    for at in range(0, block_count(s), LANES):
        left, right = _column(s, source, at - 1, flip), _column(s, source, at + 1, flip)
        grown = widen(left, _column(s, source, at, flip), right)
        store(result, at, (grown ^ flip) & load(s.watched, at))


@kernel
def dilate(s: State, source: Bits, result: Bits) -> None:
    _grow(s, source, result, 0)


@kernel
def erode(s: State, source: Bits, result: Bits) -> None:
    _grow(s, source, result, -1)
