"""Dilation and erosion by a 3 x 3 square of pairs, on bit planes, 256 pairs at a time.

Pairs that aren't watched count as outside the picture, and the outside is neutral.
Like all work on whole bit planes, this covers only the rows from `first_block` to `end_block`.
"""

from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import load, shift_down_bits, store
from segcore.layout import LANES, TILE_ROWS
from segcore.state import Bits, Lanes, State


@kernel
def block_count(s: State) -> int:
    return s.bands * TILE_ROWS * s.pitch


@kernel
def cover_bands(s: State, first: int, end: int) -> None:
    s.first_block = max(first, 0) * TILE_ROWS * s.pitch
    s.end_block = min(end, s.bands) * TILE_ROWS * s.pitch


@kernel
def clear(s: State, plane: Bits) -> None:
    for at in range(s.first_block, s.end_block, LANES):
        store(plane, at, 0)


@kernel
def widen(left: Lanes, bits: Lanes, right: Lanes) -> Lanes:
    """Set the bits beside each set bit, carrying between neighbouring blocks."""
    carried = shift_down_bits(left, LANES - 1) | (right << (LANES - 1))
    return bits | (bits << 1) | shift_down_bits(bits, 1) | carried


@kernel
def _growing(s: State, source: Bits, at: int, inverted: bool) -> Lanes:
    """The bits that spread. Foreground is only ever set where it is watched."""
    return ~load(source, at) & load(s.watched, at) if inverted else load(source, at)


@kernel
def _column(s: State, source: Bits, at: int, inverted: bool) -> Lanes:
    above, below = (
        _growing(s, source, at - s.pitch, inverted),
        _growing(s, source, at + s.pitch, inverted),
    )
    return above | below | _growing(s, source, at, inverted)


@kernel
def _grow(s: State, source: Bits, result: Bits, inverted: bool) -> None:
    for at in range(s.first_block, s.end_block, LANES):
        left, right = _column(s, source, at - 1, inverted), _column(s, source, at + 1, inverted)
        grown = widen(left, _column(s, source, at, inverted), right)
        store(result, at, (~grown if inverted else grown) & load(s.watched, at))


@stage
def dilate(s: State, source: Bits, result: Bits) -> None:
    _grow(s, source, result, False)


@stage
def erode(s: State, source: Bits, result: Bits) -> None:
    _grow(s, source, result, True)
