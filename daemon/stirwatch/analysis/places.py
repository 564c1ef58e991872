"""What each part of the picture usually does: where things have stirred and gone nowhere."""

import math

import numpy as np

from stirwatch.analysis.shapes import Shape

_CELLS_ACROSS = 16
_MEMORY_S = 60.0
_SIZE_CLASSES = 16  # each has half the area of the one before, from the whole picture down


class Places:
    """A fading count for each cell and size. Leaves say nothing about what is much larger."""

    def __init__(self, width: int, height: int) -> None:
        self._cell_px, self._picture_px = width / _CELLS_ACROSS, width * height
        rows = math.ceil(height / self._cell_px)
        self._counts = np.zeros((rows, _CELLS_ACROSS, _SIZE_CLASSES), np.float32)
        self._faded_s = -math.inf

    def note(self, shape: Shape, area: float, now_s: float) -> None:
        """Something stirred here in vain. It counts a cell further, and for twice its area."""
        if now_s - self._faded_s > 1:
            self._counts *= math.exp((self._faded_s - now_s) / _MEMORY_S)
            self._faded_s = now_s
        left, top, right, bottom = (
            int(px / self._cell_px) for px in (shape.left, shape.top, shape.right, shape.bottom)
        )
        rows, columns = slice(max(top - 1, 0), bottom + 2), slice(max(left - 1, 0), right + 2)
        self._counts[rows, columns, self._size_class(2 * area) :] += 1

    def count(self, shape: Shape, now_s: float) -> float:
        """How many such things this one could be taken for."""
        row, column = int(shape.y / self._cell_px), int(shape.x / self._cell_px)
        count = self._counts.item(row, column, self._size_class(shape.area))
        return count and count * math.exp((self._faded_s - now_s) / _MEMORY_S)

    def _size_class(self, area: float) -> int:
        return min(int(self._picture_px / area).bit_length(), _SIZE_CLASSES - 1)
