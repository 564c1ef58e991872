"""Any picture as a writable 4:2:0 copy, the one form that is drawn on and encoded."""

import numpy as np

from stirwatch.frames import Picture, Plane

BLACK, WHITE, NO_COLOUR = 16, 235, 128


def i420_copy(picture: Picture) -> Picture:
    return Picture("i420", tuple(plane.copy() for plane in _planes(picture)))


def copy_pixels(source: Picture, target: Picture) -> None:
    """Into an i420 picture of the same size."""
    for plane, target_plane in zip(_planes(source), target.planes, strict=True):
        target_plane[:] = plane


def _planes(picture: Picture) -> tuple[Plane, ...]:
    first = picture.planes[0]
    if picture.layout == "i420":
        return picture.planes
    if picture.layout == "grey":
        neutral = np.full_like(first[::2, ::2], NO_COLOUR)
        return first, neutral, neutral
    luma, chroma = (0, 1) if picture.layout == "yuyv" else (1, 0)
    return first[:, :, luma], first[::2, 0::2, chroma], first[::2, 1::2, chroma]
