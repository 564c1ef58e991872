"""Chooses the tiles that are looked at in full, from one row of each and the last mask.

Most tiles of most frames go no further, so this only reads, and tries the heaviest cluster first.
"""

from segcore.kernels.calm import keenness, magnified
from segcore.kernels.clusters import deviations
from segcore.kernels.evidence import combined_z, length, nearest_background
from segcore.kernels.frame import prefetch_block, probe_row, read_row, stored_pairs
from segcore.kernels.language import kernel, stage
from segcore.kernels.morphology import cover_bands, widen
from segcore.kernels.vectors import (
    any_of,
    load,
    lowest_bit,
    prefetch,
    store,
    times_fraction,
    to_bits,
)
from segcore.layout import (
    EVIDENCE_ONE,
    LANES,
    NEIGHBOURHOOD,
    ONE,
    TILE_ROWS,
    Z_ONE,
)
from segcore.state import Lanes, Pairs, State

# From a boundary on the neighbourhood's sum to the same boundary on one z-value.
SUM_TO_Z = ONE * Z_ONE // (NEIGHBOURHOOD * EVIDENCE_ONE)
BANDS_AHEAD = 2


@kernel
def _wake_near_mask(s: State, band: int) -> None:
    """The last vector spills into the next band, whose own turn puts that right."""
    for first in range(0, s.columns, LANES):
        top = band * TILE_ROWS * s.pitch + first
        near = load(s.near_mask, top) | load(s.near_mask, top + s.pitch)
        near |= load(s.near_mask, top + 2 * s.pitch) | load(s.near_mask, top + 3 * s.pitch)
        store(s.woken, band * s.pitch + first, near)


@kernel
def _out_of_line(s: State, block: int, top: int, pairs: Pairs) -> int:
    """Two pairs side by side, or one far out: a lone pair just over the boundary is noise."""
    luma, chroma, _ = nearest_background(s, block, pairs)
    z = combined_z(s, top, luma, chroma)
    level = times_fraction(load(s.boundary, block * LANES), SUM_TO_Z)
    over = to_bits(z > level)
    woken = (over & (over >> 1)) | to_bits(z >> 1 > level)
    return (woken | (woken << 1)) & s.watched[block]


@stage
def _probe_band(s: State, band: int) -> None:
    row, ahead = probe_row(s, band), BANDS_AHEAD * TILE_ROWS
    read_row(s, row, s.probed, 0)
    lowest_level = times_fraction(s.lowest_boundary, SUM_TO_Z)
    for column in range(s.columns):
        top = band * TILE_ROWS * s.pitch + column
        prefetch_block(s, row + ahead, column)
        prefetch(s.keenness, (top + ahead * s.pitch) * LANES)
        pairs = stored_pairs(s.probed, column)
        luma, chroma = deviations(s, row * s.pitch + column, 0, pairs)
        # No less than the real z, which has discounts.
        if any_of(length(magnified(luma, keenness(s, top)), chroma) > lowest_level):
            s.woken[band * s.pitch + column] |= _out_of_line(s, row * s.pitch + column, top, pairs)


@kernel
def _woken_nearby(s: State, tile: int) -> Lanes:
    return load(s.woken, tile - s.pitch) | load(s.woken, tile) | load(s.woken, tile + s.pitch)


@stage
def find_active_tiles(s: State) -> None:
    for band in range(s.bands):
        _wake_near_mask(s, band)
        _probe_band(s, band)
    store(s.woken, s.bands * s.pitch, 0)
    s.active_count = first_band = end_band = 0
    for band in range(s.bands):
        for first in range(0, s.columns, LANES):
            tile = band * s.pitch + first
            left, right = _woken_nearby(s, tile - 1), _woken_nearby(s, tile + 1)
            is_active = widen(left, _woken_nearby(s, tile), right) != 0
            within_row = (1 << min(s.columns - first, LANES)) - 1
            tiles = to_bits(is_active) & within_row if any_of(is_active) else 0
            while tiles:
                first_band, end_band = first_band if end_band else band, band + 1
                s.active[s.active_count] = band * TILE_ROWS * s.pitch + first + lowest_bit(tiles)
                s.active_count += 1
                tiles &= tiles - 1
    cover_bands(s, first_band - 1, end_band + 1)
