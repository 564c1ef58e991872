"""Reads 32 pixels of the caller's frame, whatever its layout, as Y1, Y2, Cb and Cr in levels.

Nothing else reads the caller's memory.
"""

from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import (
    deal_2_bytes,
    deal_4_bytes,
    deal_6_bytes,
    load,
    prefetch,
    shift_down_bits,
)
from segcore.layout import BGR, LANES, PLANAR, RGB, UYVY
from segcore.state import Bytes, Lanes, Pairs, State


@kernel
def _luma(red: Lanes, green: Lanes, blue: Lanes) -> Lanes:
    """BT.601 in limited range, as are the colours below."""
    return shift_down_bits(red * 66 + green * 129 + blue * 25 + 128, 8) + 16


@kernel
def _from_colours(s: State, source: Bytes, at: int) -> Pairs:
    red_1, green_1, blue_1, red_2, green_2, blue_2 = deal_6_bytes(source, at)
    if s.layout == BGR:
        red_1, blue_1, red_2, blue_2 = blue_1, red_1, blue_2, red_2
    red, green, blue = (red_1 + red_2) >> 1, (green_1 + green_2) >> 1, (blue_1 + blue_2) >> 1
    return (
        _luma(red_1, green_1, blue_1),
        _luma(red_2, green_2, blue_2),
        ((blue * 112 - red * 38 - green * 74 + 128) >> 8) + 128,
        ((red * 112 - green * 94 - blue * 18 + 128) >> 8) + 128,
    )


@kernel
def is_plain(s: State, x: int) -> bool:
    """Whether `read_plain` can read the pixels from column x on."""
    return s.layout < RGB and 0 <= x <= s.width - 2 * LANES


@kernel
def read_plain(s: State, x: int, y: int) -> Pairs:
    if s.layout == PLANAR:
        y1, y2 = deal_2_bytes(s.luma, y * s.luma_stride + x)
        cb = load(s.cb, (y >> 1) * s.cb_stride + (x >> 1))
        return y1, y2, cb, load(s.cr, (y >> 1) * s.cr_stride + (x >> 1))
    y1, cb, y2, cr = deal_4_bytes(s.luma, y * s.luma_stride + 2 * x)
    if s.layout == UYVY:
        y1, cb, y2, cr = cb, y1, cr, y2
    # Starting in the middle of a pair, Cr comes first.
    return (y1, y2, cr, cb) if x & 1 else (y1, y2, cb, cr)


@kernel
def _read_at_edge(s: State, x: int, y: int) -> Pairs:
    """Pairs that stick out of the picture repeat its outermost."""
    row, gathered = y * s.luma_stride, s.gathered
    for lane in range(LANES):
        first, to = min(max(x + 2 * lane, 0), s.width - 2), 4 * lane
        if s.layout >= RGB:
            for byte in range(6):
                gathered[6 * lane + byte] = s.luma[row + 3 * first + byte]
        elif s.layout == PLANAR:
            gathered[to], gathered[to + 1] = s.luma[row + first], s.luma[row + first + 1]
            gathered[to + 2] = s.cb[(y >> 1) * s.cb_stride + (first >> 1)]
            gathered[to + 3] = s.cr[(y >> 1) * s.cr_stride + (first >> 1)]
        else:
            luma_at = row + 2 * first + (s.layout == UYVY)
            chroma_at = row + 4 * (first >> 1) + (s.layout != UYVY)
            gathered[to], gathered[to + 1] = s.luma[luma_at], s.luma[luma_at + 2]
            gathered[to + 2], gathered[to + 3] = s.luma[chroma_at], s.luma[chroma_at + 2]
    return _from_colours(s, gathered, 0) if s.layout >= RGB else deal_4_bytes(gathered, 0)


@stage
def read_any(s: State, x: int, y: int) -> Pairs:
    """The pixels from (x, y) on, which may lie outside the picture."""
    y = min(max(y, 0), s.height - 1)
    if is_plain(s, x):
        return read_plain(s, x, y)
    if 0 <= x <= s.width - 2 * LANES:
        return _from_colours(s, s.luma, y * s.luma_stride + 3 * x)
    return _read_at_edge(s, x, y)


@kernel
def prefetch_pixels(s: State, x: int, y: int) -> None:
    if s.layout == PLANAR:
        prefetch(s.luma, y * s.luma_stride + x)
        prefetch(s.cb, (y >> 1) * s.cb_stride + (x >> 1))
        prefetch(s.cr, (y >> 1) * s.cr_stride + (x >> 1))
    else:
        prefetch(s.luma, y * s.luma_stride + (3 if s.layout >= RGB else 2) * x)
