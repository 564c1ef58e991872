"""Polygons in picture fractions, turned into pixels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Points = Sequence[tuple[float, float]]


def rasterise(points: Points, width: int, height: int) -> NDArray[np.bool_]:
    """Mark the pixels whose centres lie inside the polygon, by the even-odd rule."""
    row_centres = (np.arange(height) + 0.5) / height
    crossings = np.zeros((height, width + 1), np.uint8)
    for (x0, y0), (x1, y1) in zip(points, [*points[1:], points[0]], strict=True):
        rows = np.flatnonzero((y0 <= row_centres) != (y1 <= row_centres))
        if rows.size:
            x = x0 + (row_centres[rows] - y0) / (y1 - y0) * (x1 - x0)
            crossings[rows, np.ceil(x * width - 0.5).clip(0, width).astype(np.intp)] ^= 1
    return np.bitwise_xor.accumulate(crossings[:, :width], axis=1).view(np.bool_)
