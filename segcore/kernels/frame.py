"""The frame as the model sees it: with the shake taken out, and smoothed when it is grainy.

Blocks that need more than a glance are *fetched* into the `seen` plane, which shows what changed.
"""

from segcore.kernels.calm import keenness, magnified
from segcore.kernels.clusters import prefetch_cluster
from segcore.kernels.language import kernel, stage
from segcore.kernels.pixels import is_plain, prefetch_pixels, read_any, read_plain
from segcore.kernels.vectors import distance, load, prefetch, store, times_fraction, to_bits
from segcore.layout import (
    CB,
    CR,
    FETCHED,
    FRAME_BLOCK,
    LANES,
    LEVEL_BITS,
    LUMA_PRECISION,
    NOISE_BLOCK,
    ONE,
    TILE_ROWS,
    Y1,
    Y2,
)
from segcore.state import Bytes, Pairs, State

STIRRED_Z = 256


@stage
def _read_with_care(s: State, x: int, y: int) -> Pairs:
    """Smoothing averages a pair's pixels with those above and below. At night grain hides more."""
    y1, y2, cb, cr = read_any(s, x, y)
    if not s.smoothing:
        return y1, y2, cb, cr
    above, below = read_any(s, x, y - 1), read_any(s, x, y + 1)
    luma = times_fraction(y1 + y2 + above[0] + above[1] + below[0] + below[1], ONE // 6)
    cb, cr = cb + above[2] + below[2], cr + above[3] + below[3]
    return luma, luma, times_fraction(cb, ONE // 3), times_fraction(cr, ONE // 3)


@kernel
def frame_levels(s: State, row: int, column: int) -> Pairs:
    x, y = 2 * LANES * column + s.shake_x, min(max(row + s.shake_y, 0), s.height - 1)
    return read_plain(s, x, y) if is_plain(s, x) and not s.smoothing else _read_with_care(s, x, y)


@kernel
def scaled(levels: Pairs) -> Pairs:
    """On the centroids' scale."""
    y1, y2, cb, cr = levels
    return y1 << LEVEL_BITS, y2 << LEVEL_BITS, cb << LEVEL_BITS, cr << LEVEL_BITS


@kernel
def store_levels(plane: Bytes, block: int, levels: Pairs) -> None:
    at = block * FRAME_BLOCK
    store(plane, at + Y1, levels[0])
    store(plane, at + Y2, levels[1])
    store(plane, at + CB, levels[2])
    store(plane, at + CR, levels[3])


@stage
def read_row(s: State, row: int, plane: Bytes, block: int) -> None:
    """Copy a row into `plane` from `block` on. With no call in it, the usual loop is far faster."""
    first = 0
    if is_plain(s, 0) and s.shake_x == 0 and not s.smoothing:
        first, y = s.width // (2 * LANES), min(max(row + s.shake_y, 0), s.height - 1)
        for column in range(first):
            store_levels(plane, block + column, read_plain(s, 2 * LANES * column, y))
    for column in range(first, s.columns):
        store_levels(plane, block + column, frame_levels(s, row, column))


@kernel
def stored_pairs(plane: Bytes, block: int) -> Pairs:
    at = block * FRAME_BLOCK
    return scaled(
        (load(plane, at + Y1), load(plane, at + Y2), load(plane, at + CB), load(plane, at + CR))
    )


@kernel
def seen_pairs(s: State, block: int) -> Pairs:
    return stored_pairs(s.seen, block)


@kernel
def probe_row(s: State, band: int) -> int:
    """The one row of a band that is always looked at in this frame. The rows take turns."""
    return band * TILE_ROWS + (s.frames & 1) * 2 + ((s.frames >> 1) & 1)


@stage
def fetch_tile(s: State, band: int, column: int) -> None:
    """Bring a tile up to date, once a frame, and note which pairs changed since they were seen."""
    if s.fetched[band * s.pitch + column]:
        return
    s.fetched[band * s.pitch + column] = FETCHED
    keen = keenness(s, band * TILE_ROWS * s.pitch + column)
    for row in range(band * TILE_ROWS, (band + 1) * TILE_ROWS):
        block, levels = row * s.pitch + column, frame_levels(s, row, column)
        at = block * FRAME_BLOCK
        change = distance(levels[0], load(s.seen, at + Y1)) + distance(
            levels[1], load(s.seen, at + Y2)
        )
        store_levels(s.seen, block, levels)
        precision = magnified(load(s.noise, block * NOISE_BLOCK + LUMA_PRECISION), keen)
        stirred = to_bits(times_fraction(change << (LEVEL_BITS - 1), precision) > STIRRED_Z // 2)
        s.stirred[block], s.lately_stirred[block] = stirred, stirred | s.stirred[block]


@kernel
def tile_place(s: State, top: int) -> tuple[int, int]:
    """Band and column."""
    band = top // (TILE_ROWS * s.pitch)
    return band, top - band * TILE_ROWS * s.pitch


@kernel
def prefetch_block(s: State, row: int, column: int) -> None:
    """Caches go cold between frames, and the stretches read are too short to be guessed."""
    block = row * s.pitch + column
    prefetch_pixels(s, 2 * LANES * column, row)
    prefetch(s.noise, block * NOISE_BLOCK)
    prefetch_cluster(s, block, 0)


@stage
def fetch_all(s: State) -> None:
    for band in range(s.bands):
        for column in range(s.columns):
            fetch_tile(s, band, column)


@kernel
def forget_fetched(s: State) -> None:
    for tile in range(0, s.bands * s.pitch, LANES):
        store(s.fetched, tile, 0)
