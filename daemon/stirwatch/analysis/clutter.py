"""Where tracks have lately come to nothing: leaves, water, rain."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import chain
from typing import Self

from msgspec import Struct

from stirwatch.analysis.track import Track

_CAPACITY = 512
_MEMORY_S = 20.0
_FORGOTTEN_AFTER_S = 5 * _MEMORY_S
_HISTORY_NEEDED_S = 5.0
_NEAR_OF_WIDTH = 0.35
_COMPARABLE_AREA = 1 / 3


class _Mark(Struct, frozen=True):
    time_s: float
    x: float
    y: float
    area: float

    @classmethod
    def of(cls, track: Track) -> Self:
        return cls(track.stirred_s, track.shape.x, track.shape.y, track.usual_area)


class Clutter:
    def __init__(self, width: int) -> None:
        self._near_px = _NEAR_OF_WIDTH * width
        self._failures: deque[_Mark] = deque(maxlen=_CAPACITY)
        self.since_s = -math.inf

    def forget(self, now_s: float) -> None:
        self._failures.clear()
        self.since_s = now_s

    def note(self, track: Track) -> None:
        if not track.is_at_rest:  # a ghost is never taken for a mover
            self._failures.append(_Mark.of(track))

    def around(self, track: Track, live: Iterable[Track]) -> float:
        """How many failed or unproven tracks nearby it could be taken for."""
        now_s, x, y = track.seen_s, track.shape.x, track.shape.y
        while self._failures and now_s - self._failures[0].time_s > _FORGOTTEN_AFTER_S:
            self._failures.popleft()
        # Until the first gusts have shown how large the clutter gets, any of it counts.
        known = now_s - self.since_s >= _HISTORY_NEEDED_S
        least_area = _COMPARABLE_AREA * min(track.usual_area, track.shape.area) if known else 0
        rivals = [
            _Mark.of(other)
            for other in live
            if other is not track and not (other.is_at_rest or other.is_proven)
        ]
        return sum(
            math.exp((mark.time_s - now_s) / _MEMORY_S)
            for mark in chain(self._failures, rivals)
            if mark.area >= least_area and math.hypot(mark.x - x, mark.y - y) <= self._near_px
        )
