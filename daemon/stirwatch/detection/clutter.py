"""Where tracks have lately begun and come to nothing: leaves, water, rain."""

import numpy as np

from stirwatch.detection.shapes import Shape

_CAPACITY = 1024
_MEMORY_S = 20.0
_NEAR_OF_WIDTH = 0.1
_COMPARABLE_AREA = 1 / 3


class Clutter:
    def __init__(self, width: int) -> None:
        self._near_px = _NEAR_OF_WIDTH * width
        self._starts = np.zeros((_CAPACITY, 5))  # track, time, x, y, area
        self._count = 0

    def note(self, track: int, shape: Shape, now_s: float) -> None:
        self._starts[self._count % _CAPACITY] = track, now_s, shape.x, shape.y, shape.area
        self._count += 1

    def acquit(self, track: int) -> None:
        """The track turned out to be a mover, so a busy path doesn't count as clutter."""
        self._starts[self._starts[:, 0] == track] = 0

    def around(self, shape: Shape, now_s: float) -> float:
        """How many recent starts nearby were of things that this one could be taken for."""
        _, time_s, x, y, area = self._starts[: self._count].T
        near = np.hypot(x - shape.x, y - shape.y) <= self._near_px + shape.length
        alike = near & (area >= _COMPARABLE_AREA * shape.area)
        return float(np.exp((time_s[alike] - now_s) / _MEMORY_S).sum())
