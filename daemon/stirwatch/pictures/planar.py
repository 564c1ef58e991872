"""Any picture as a writable 4:2:0 copy, the one form that is drawn on and encoded."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from stirwatch.model.video import Picture, Plane

BLACK, WHITE, NO_COLOUR = 16, 235, 128
_BAND_ROWS = 120
# What Cb and Cr add to Y, to Cb and to Cr, in 256ths.
_TO_BT601 = (25, 49), (-3, -28), (-19, -4)


def i420_copy(picture: Picture) -> Picture:
    return replace(picture, layout="i420", planes=tuple(plane.copy() for plane in _planes(picture)))


def copy_pixels(source: Picture, target: Picture) -> None:
    """Into an i420 picture of the same size."""
    for plane, target_plane in zip(_planes(source), target.planes, strict=True):
        target_plane[:] = plane


def bands_of(picture: Picture) -> Iterator[Picture]:
    """Views of an i420 picture, so that arithmetic on them needs little memory."""
    luma, blue, red = picture.planes
    for top in range(0, picture.height, _BAND_ROWS):
        halves = slice(top // 2, (top + _BAND_ROWS) // 2)
        yield Picture("i420", (luma[top : top + _BAND_ROWS], blue[halves], red[halves]))


def rec709_to_bt601(picture: Picture) -> None:
    """Change the matrix of a writable i420 picture in place."""
    luma, *chroma = picture.planes
    blue, red = (plane.astype(np.int16) - NO_COLOUR for plane in chroma)
    lift, *turns = ((blue * of_blue + red * of_red + 128) >> 8 for of_blue, of_red in _TO_BT601)
    changes = lift.repeat(2, axis=0).repeat(2, axis=1), *turns
    for plane, change in zip((luma, *chroma), changes, strict=True):
        plane[:] = (plane + change).clip(0, 255)


def _planes(picture: Picture) -> tuple[Plane, ...]:
    first = picture.planes[0]
    if picture.layout == "i420":
        return picture.planes
    if picture.layout == "grey":
        neutral = np.full_like(first[::2, ::2], NO_COLOUR)
        return first, neutral, neutral
    luma, chroma = (0, 1) if picture.layout == "yuyv" else (1, 0)
    return first[:, :, luma], first[::2, 0::2, chroma], first[::2, 1::2, chroma]
