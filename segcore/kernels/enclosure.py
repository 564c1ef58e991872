"""Keeps the part of the foreground that new edges enclose.

Looking left, right, up and down from a pair of an object, one meets a new edge before leaving the
foreground. From a patch of light, a soft shadow or a ghost one doesn't, even where it touches an
object. The picture's border, and that of an ignored area, count as edges.
"""

from segcore.kernels.language import kernel
from segcore.kernels.morphology import block_count, dilate
from segcore.kernels.vectors import load, store
from segcore.layout import LANES
from segcore.state import Bits, State

HYST = 1
NEEDED = 3
WIDE_EDGES = 1


@kernel
def _sweep_rows(s: State, walls: Bits, result: Bits, first: int, step: int) -> None:
    """Carry the walls' shelter through the foreground, downwards or upwards."""
    for column in range(0, s.columns, LANES):
        at = first * s.pitch + column
        sheltered = load(s.raw, at)
        for _ in range(s.height):
            sheltered = load(s.raw, at) & (load(walls, at) | sheltered)
            store(result, at, sheltered)
            sheltered |= ~load(s.watched, at)
            at += step * s.pitch


@kernel
def _reverse(bits: int) -> int:
    bits = ((bits >> 1) & 0x5555) | ((bits & 0x5555) << 1)
    bits = ((bits >> 2) & 0x3333) | ((bits & 0x3333) << 2)
    bits = ((bits >> 4) & 0x0F0F) | ((bits & 0x0F0F) << 4)
    return ((bits >> 8) | (bits << 8)) & 0xFFFF


@kernel
def keep_enclosed(s: State) -> None:
    walls = s.edges
    if WIDE_EDGES:
        dilate(s, s.edges, s.spare)
        walls = s.spare
    for at in range(block_count(s)):
        s.spare[at] = walls[at] | (s.mask[at] if HYST == 1 else s.near_mask[at] if HYST == 2 else 0)
    walls = s.spare
    for column in range(s.columns):
        down = up = 0xFFFF
        for row in range(s.height):
            at = row * s.pitch + column
            down = s.raw[at] & (walls[at] | down)
            s.from_above[at] = down
            down |= ~s.watched[at]
            at = (s.height - 1 - row) * s.pitch + column
            up = s.raw[at] & (walls[at] | up)
            s.from_below[at] = up
            up |= ~s.watched[at]
    for row in range(s.height):
        carry = 1
        for at in range(row * s.pitch, row * s.pitch + s.columns):
            outside = ~s.watched[at] & 0xFFFF
            raw = s.raw[at] | outside
            seeds = (walls[at] | carry | outside) & raw
            filled = (((seeds + raw) ^ raw) | seeds) & raw
            s.from_left[at] = filled
            carry = filled >> 15
        carry = 1
        for at in range(row * s.pitch + s.columns - 1, row * s.pitch - 1, -1):
            outside = ~s.watched[at] & 0xFFFF
            raw = _reverse(s.raw[at] | outside)
            seeds = (_reverse(walls[at] | outside) | carry) & raw
            filled = (((seeds + raw) ^ raw) | seeds) & raw
            carry = filled >> 15
            a, b, c, d = _reverse(filled), s.from_left[at], s.from_above[at], s.from_below[at]
            keep = a & b & c & d
            if NEEDED == 3:
                keep = (a & b & (c | d)) | (c & d & (a | b))
            if NEEDED == 2:
                keep = (a & b) | (c & d)
            if NEEDED == 0:
                keep = -1
            s.dismissed[at] = s.raw[at] & ~keep
            s.raw[at] &= keep
