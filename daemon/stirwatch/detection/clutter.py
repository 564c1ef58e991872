"""Where tracks have lately come to nothing: leaves, water, rain."""

import math
from collections.abc import Iterable

import numpy as np

from stirwatch.detection.track import Track

_CAPACITY = 512
_MEMORY_S = 20.0
_HISTORY_NEEDED_S = 5.0
_NEAR_OF_WIDTH = 0.35
_COMPARABLE_AREA = 1 / 3


class Clutter:
    def __init__(self, width: int) -> None:
        self._near_px = _NEAR_OF_WIDTH * width
        self._failures = np.zeros((_CAPACITY, 4))
        self._count = 0
        self.since_s = -math.inf

    def forget(self, now_s: float) -> None:
        self._count, self.since_s = 0, now_s

    def note(self, track: Track) -> None:
        if not track.is_at_rest:  # a ghost is never taken for a mover
            self._failures[self._count % _CAPACITY] = _mark(track)
            self._count += 1

    def around(self, track: Track, live: Iterable[Track]) -> float:
        """How many failed or unproven tracks nearby it could be taken for."""
        rivals = [
            _mark(other)
            for other in live
            if other is not track and not (other.is_proven or other.is_at_rest)
        ]
        time_s, x, y, area = np.vstack([self._failures[: self._count], *rivals]).T
        near = np.hypot(x - track.shape.x, y - track.shape.y) <= self._near_px
        # Until the first gusts have shown how large the clutter gets, any of it counts.
        known = track.seen_s - self.since_s >= _HISTORY_NEEDED_S
        least_area = _COMPARABLE_AREA * min(track.usual_area, track.shape.area) if known else 0
        alike = near & (area >= least_area)
        return float(np.exp((time_s[alike] - track.seen_s) / _MEMORY_S).sum())


def _mark(track: Track) -> tuple[float, float, float, float]:
    return track.stirred_s, track.shape.x, track.shape.y, track.usual_area
