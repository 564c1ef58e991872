"""Blanks privacy zones. Whole 2x2 blocks go, so no colour is left over from a hidden pixel."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from stirwatch.model.orientation import Polygons
from stirwatch.model.polygons import rasterise
from stirwatch.model.video import Picture, Plane
from stirwatch.pictures.planar import BLACK, NO_COLOUR


def blank_picture(picture: Picture, zones: Polygons) -> None:
    """In place, on an i420 picture."""
    pixels, blocks = _hidden(zones, picture.width, picture.height)
    luma, blue, red = picture.planes
    np.copyto(luma, BLACK, where=pixels, casting="unsafe")
    for chroma in (blue, red):
        np.copyto(chroma, NO_COLOUR, where=blocks, casting="unsafe")


def blanked_mask(mask: Plane, zones: Polygons) -> Plane:
    pixels, _ = _hidden(zones, mask.shape[1], mask.shape[0])
    return mask * ~pixels


@lru_cache(maxsize=2)  # the recording size and the analysis size
def _hidden(
    zones: Polygons, width: int, height: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    inside = np.zeros((height, width), np.bool_)
    for points in zones:
        inside |= rasterise(points, width, height)
    blocks = inside[0::2, 0::2] | inside[0::2, 1::2] | inside[1::2, 0::2] | inside[1::2, 1::2]
    return blocks.repeat(2, axis=0).repeat(2, axis=1), blocks
