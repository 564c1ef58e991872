"""Magnifies luma z-values where the picture has been calm, so that a faint visitor shows.

The noise floor hides what leaves, light and nearby objects do to a place. Where none of that is
going on, it would only hide a visitor. Each column of a tile has a *keenness*, which falls while
its magnified z is doubtful and creeps back otherwise. It is also capped around each strong object,
which shades and is mirrored in its surroundings by a part of its own contrast.

Both planes are indexed by a tile's top block.
"""

from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import least, load, most, store, times_fraction, to_flags, where
from segcore.layout import (
    BEHIND,
    BLOB_FIELDS,
    BOTTOM,
    CONTRAST,
    GAIN_ONE,
    KEEN_ONE,
    LANES,
    LEFT,
    ONE,
    PIXELS,
    RIGHT,
    SECOND,
    TILE_ROWS,
    TOP,
)
from segcore.state import Flags, Lanes, State

MOST_KEEN = 9 * KEEN_ONE // 4
CALM = 3 * KEEN_ONE // 2
LIGHT_COST = 16  # times the gain
LIGHT_RECOVERY = 5 * SECOND
DOUBTFUL_Z = 160
BOUNDARY_TO_DOUBT = 2 * ONE // 9  # gives DOUBTFUL_Z at the default sensitivity
# There is no magnifying beside an object with this contrast, in levels and of the light behind it.
STRONG_PERCENT = 10
STRONG_LEVELS = 25
REACH_PX = 8  # plus the object's height


@kernel
def keenness(s: State, top: int) -> Lanes:
    return least(load(s.keenness, top * LANES), min(s.keenness_cap[top], s.keenness_in_light))


@kernel
def magnified(value: Lanes, keen: Lanes) -> Lanes:
    """`value` is under 8192, as every z and precision is."""
    return times_fraction(value << 2, keen)


@kernel
def find_doubt(s: State, top: int, block: int, luma_z: Lanes) -> tuple[Flags, Flags]:
    """The pairs that are out of line, and those whose place is still calm."""
    keen = least(load(s.keenness, top * LANES), s.keenness_cap[top])
    # A high sensitivity has already spent some of the margin.
    limit = least(times_fraction(load(s.boundary, block * LANES), BOUNDARY_TO_DOUBT), DOUBTFUL_Z)
    is_doubtful = magnified(times_fraction(luma_z, s.luma_damping), keen) > limit
    return is_doubtful, least(keen, s.keenness_in_light) > CALM


@kernel
def adapt_keenness(s: State, top: int, doubtful: Flags, held: int) -> None:
    step = where(to_flags(held), 0, where(doubtful, -s.keenness_fall, s.keenness_rise))
    store(
        s.keenness,
        top * LANES,
        least(most(load(s.keenness, top * LANES) + step, KEEN_ONE), MOST_KEEN),
    )


@kernel
def follow_light(s: State) -> None:
    """No change of light is quite even, so the whole picture is less keen for a while after one."""
    keen = min(s.keenness_in_light + KEEN_ONE * s.elapsed // LIGHT_RECOVERY, MOST_KEEN)
    keen -= abs(s.gain) * LIGHT_COST * KEEN_ONE // GAIN_ONE
    s.keenness_in_light = KEEN_ONE if s.settling else max(keen, KEEN_ONE)


@kernel
def _cap_beside(s: State, blob: int) -> int:
    strong = s.blobs[blob + BEHIND] * STRONG_PERCENT // 100 + STRONG_LEVELS * s.blobs[blob + PIXELS]
    return min(max(KEEN_ONE * strong // (s.blobs[blob + CONTRAST] + 1), KEEN_ONE), ONE)


@stage
def cap_keenness(s: State) -> None:
    """Set the next frame's caps from this frame's blobs."""
    for band in range(s.bands):
        for first in range(0, s.columns, LANES):
            store(s.keenness_cap, band * TILE_ROWS * s.pitch + first, ONE)
    for blob in range(0, s.blob_count * BLOB_FIELDS, BLOB_FIELDS):
        cap = _cap_beside(s, blob)
        left, right = s.blobs[blob + LEFT], s.blobs[blob + RIGHT]
        top, bottom = s.blobs[blob + TOP], s.blobs[blob + BOTTOM]
        reach = bottom - top + REACH_PX * s.scale
        first, last = max(left - reach, 0) >> 5, min((right + reach) >> 5, s.columns - 1)
        for band in range(max(top - reach, 0) >> 2, min((bottom + reach) >> 2, s.bands - 1) + 1):
            row_block = band * TILE_ROWS * s.pitch
            for tile in range(row_block + first, row_block + last + 1):
                s.keenness_cap[tile] = min(s.keenness_cap[tile], cap)
