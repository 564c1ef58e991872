"""Applies a measured change of light to the background.

Surfaces don't all change by their cell's gain: highlights clip, shade stays shade, colours go
with the infrared filter. So each visible pair moves towards the frame by anything within a range
around that gain, and only pairs hidden by foreground get the gain itself.
"""

from segcore.kernels.clusters import centroid, cluster_at, set_centroid
from segcore.kernels.evidence import has_other_backgrounds
from segcore.kernels.frame import fetch_tile, seen_pairs
from segcore.kernels.language import kernel
from segcore.kernels.light_survey import brightness
from segcore.kernels.vectors import (
    add_saturating,
    any_of,
    least,
    load,
    most,
    store,
    times_fraction,
    to_flags,
    where,
)
from segcore.layout import LANES, LEVEL_BITS, TILE_ROWS
from segcore.state import Flags, Lanes, Pairs, State

WHITE = 255 << LEVEL_BITS
GREY = 128 << LEVEL_BITS
LUMA_SLACK = 32767
CHROMA_SLACK = 8000


@kernel
def _amplify(levels: Lanes, gain: Lanes) -> Lanes:
    """levels x gain on the centroids' scale, saturating at a change of 255 levels."""
    sixteenths = times_fraction(levels << 7, gain << 4)
    return least(most(sixteenths, -4080), 4080) << 3


@kernel
def _towards(value: Lanes, change: Lanes, goal: Lanes, slack: Lanes) -> Lanes:
    moved = most(add_saturating(value, change), 0)
    return least(moved + least(most(goal - moved, 0 - slack), slack), WHITE)


@kernel
def _relight_cluster(s: State, at: int, gain: Lanes, pairs: Pairs, visible: Flags) -> None:
    y1, y2, cb, cr = centroid(s, at)
    change_1 = _amplify(brightness(s, y1 >> LEVEL_BITS), gain)
    change_2 = _amplify(brightness(s, y2 >> LEVEL_BITS), gain)
    size = where(visible, most(abs(change_1), abs(change_2)), 0)
    luma_slack, chroma_slack = times_fraction(size, LUMA_SLACK), times_fraction(size, CHROMA_SLACK)
    relit = (
        _towards(y1, change_1, pairs[0], luma_slack),
        _towards(y2, change_2, pairs[1], luma_slack),
        _towards(cb, _amplify((cb - (GREY - 64)) >> LEVEL_BITS, gain), pairs[2], chroma_slack),
        _towards(cr, _amplify((cr - (GREY - 64)) >> LEVEL_BITS, gain), pairs[3], chroma_slack),
    )
    set_centroid(s, at, relit, to_flags(-1))


@kernel
def _spread_cell_row(s: State, cell_row: int) -> None:
    """Write each cell's gain over its pairs, into the first row of `column_sums`."""
    pairs = 1 << (s.cell_shift - 1)
    for cell in range(s.cells_across):
        for at in range(cell * pairs, (cell + 1) * pairs, LANES):
            store(s.column_sums, at, s.cell_gains[cell_row * s.cell_pitch + cell])


@kernel
def relight(s: State) -> None:
    for band in range(s.bands):
        if (band * TILE_ROWS) & ((1 << s.cell_shift) - 1) == 0:
            _spread_cell_row(s, (band * TILE_ROWS) >> s.cell_shift)
        for column in range(s.columns):
            gain = load(s.column_sums, column * LANES)
            if not any_of(gain != 0) and not s.overall_gain:
                continue
            s.relit_tiles += 1
            fetch_tile(s, band, column)
            for row in range(band * TILE_ROWS, (band + 1) * TILE_ROWS):
                block = row * s.pitch + column
                pairs, visible = seen_pairs(s, block), ~s.near_mask[block]
                for rank in range(s.ranks if has_other_backgrounds(s, block) else 1):
                    own = where(to_flags(visible), gain, s.overall_gain)
                    _relight_cluster(s, cluster_at(s, block, rank), own, pairs, to_flags(visible))
                    visible = 0
