"""Copies blocks of the caller's frame, whatever its layout, into the `seen` plane.

Nothing else reads the caller's memory. The camera's shake is taken out on the way.
"""

from segcore.kernels.calm import keenness, magnified
from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import (
    deal_2_bytes,
    deal_4_bytes,
    load,
    prefetch,
    store,
    times_fraction,
    to_bits,
)
from segcore.layout import (
    CB,
    CLUSTER_BLOCK,
    CR,
    FRAME_BLOCK,
    LANES,
    LEVEL_BITS,
    LUMA_PRECISION,
    NOISE_BLOCK,
    ONE,
    PLANAR,
    TILE_ROWS,
    UYVY,
    Y1,
    Y2,
)
from segcore.state import Pairs, State

STIRRED_Z = 256


@kernel
def _copy_edge_block(s: State, x: int, y: int, to: int) -> None:
    """A block that sticks out of the picture repeats the picture's last pixels."""
    row = y * s.luma_stride
    for lane in range(LANES):
        first = min(max(x + 2 * lane, 0), s.width - 2)
        if s.layout == PLANAR:
            y1, y2 = s.luma[row + first], s.luma[row + first + 1]
            cb = s.cb[(y >> 1) * s.cb_stride + (first >> 1)]
            cr = s.cr[(y >> 1) * s.cr_stride + (first >> 1)]
        else:
            luma_at = row + 2 * first + (s.layout == UYVY)
            chroma_at = row + 4 * (first >> 1) + (s.layout != UYVY)
            y1, y2 = s.luma[luma_at], s.luma[luma_at + 2]
            cb, cr = s.luma[chroma_at], s.luma[chroma_at + 2]
        s.seen[to + Y1 + lane], s.seen[to + Y2 + lane] = y1, y2
        s.seen[to + CB + lane], s.seen[to + CR + lane] = cb, cr


@kernel
def _store_block(s: State, at: int, levels: Pairs) -> None:
    store(s.seen, at + Y1, levels[0])
    store(s.seen, at + Y2, levels[1])
    store(s.seen, at + CB, levels[2])
    store(s.seen, at + CR, levels[3])


@kernel
def copy_block(s: State, x: int, y: int, block: int) -> None:
    """Copy the 32 pixels from (x, y) on into `block` of the `seen` plane."""
    y = min(max(y, 0), s.height - 1)
    to = block * FRAME_BLOCK
    if x < 0 or x + 2 * LANES > s.width:
        _copy_edge_block(s, x, y, to)
        return
    if s.layout == PLANAR:
        y1, y2 = deal_2_bytes(s.luma, y * s.luma_stride + x)
        cb = load(s.cb, (y >> 1) * s.cb_stride + (x >> 1))
        cr = load(s.cr, (y >> 1) * s.cr_stride + (x >> 1))
    else:
        y1, cb, y2, cr = deal_4_bytes(s.luma, y * s.luma_stride + 2 * x)
        if s.layout == UYVY:
            y1, cb, y2, cr = cb, y1, cr, y2
        if x & 1:  # starting in the middle of a pair, Cr comes first
            cb, cr = cr, cb
    _store_block(s, to, (y1, y2, cb, cr))


@kernel
def seen_pairs(s: State, block: int) -> Pairs:
    """A block of the frame, on the centroids' scale."""
    at = block * FRAME_BLOCK
    return (
        load(s.seen, at + Y1) << LEVEL_BITS,
        load(s.seen, at + Y2) << LEVEL_BITS,
        load(s.seen, at + CB) << LEVEL_BITS,
        load(s.seen, at + CR) << LEVEL_BITS,
    )


@kernel
def _smooth_block(s: State, x: int, y: int, block: int) -> None:
    """Average each pair's two pixels with those above and below. At night grain hides more."""
    at, spare = block * FRAME_BLOCK, s.columns * FRAME_BLOCK
    luma = load(s.seen, at + Y1) + load(s.seen, at + Y2)
    cb, cr = load(s.seen, at + CB), load(s.seen, at + CR)
    for beside in (y - 1, y + 1):
        copy_block(s, x, beside, s.columns)
        luma += load(s.seen, spare + Y1) + load(s.seen, spare + Y2)
        cb, cr = cb + load(s.seen, spare + CB), cr + load(s.seen, spare + CR)
    luma = times_fraction(luma, ONE // 6)
    _store_block(s, at, (luma, luma, times_fraction(cb, ONE // 3), times_fraction(cr, ONE // 3)))


@kernel
def fetch_block(s: State, row: int, column: int) -> None:
    """Bring one block up to date, and note which of its pairs changed since it was last seen."""
    block = row * s.pitch + column
    at = block * FRAME_BLOCK
    old_y1, old_y2 = load(s.seen, at + Y1), load(s.seen, at + Y2)
    x, y = 2 * LANES * column + s.shake_x, row + s.shake_y
    copy_block(s, x, y, block)
    if s.smoothing:
        _smooth_block(s, x, y, block)
    change = abs(load(s.seen, at + Y1) - old_y1) + abs(load(s.seen, at + Y2) - old_y2)
    precision = load(s.noise, block * NOISE_BLOCK + LUMA_PRECISION)
    precision = magnified(precision, keenness(s, block - (row & (TILE_ROWS - 1)) * s.pitch))
    z_half = times_fraction(change << (LEVEL_BITS - 1), precision)
    stirred = to_bits(z_half > STIRRED_Z // 2)
    s.stirred[block], s.lately_stirred[block] = stirred, stirred | s.stirred[block]


@kernel
def probe_row(s: State, band: int) -> int:
    """The one row of a band that is always looked at in this frame. The rows take turns."""
    return band * TILE_ROWS + (s.frames & 1) * 2 + ((s.frames >> 1) & 1)


@kernel
def _prefetch_block(s: State, row: int, column: int) -> None:
    """Caches go cold between frames, and probe rows are too short for the processor to guess."""
    block = row * s.pitch + column
    prefetch(s.luma, row * s.luma_stride + column * (2 if s.layout == PLANAR else 4) * LANES)
    prefetch(s.seen, block * FRAME_BLOCK)
    prefetch(s.noise, block * NOISE_BLOCK)
    prefetch(s.boundary, block * LANES)
    for at in range(0, CLUSTER_BLOCK, 2 * LANES):
        prefetch(s.clusters, block * CLUSTER_BLOCK + at)


@stage
def fetch_probe_rows(s: State) -> None:
    for band in range(s.bands):
        row = probe_row(s, band)
        for column in range(s.columns):
            _prefetch_block(s, row + 2 * TILE_ROWS, column)
            fetch_block(s, row, column)
            s.fetched[band * s.pitch + column] = 0


@stage
def fetch_tile(s: State, band: int, column: int) -> None:
    """Fetch the three rows beside the probe row, once a frame."""
    if s.fetched[band * s.pitch + column]:
        return
    s.fetched[band * s.pitch + column] = 1
    for row in range(band * TILE_ROWS, (band + 1) * TILE_ROWS):
        if row != probe_row(s, band):
            fetch_block(s, row, column)
