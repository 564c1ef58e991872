"""The one timeline: seconds since the first picture, and how they relate to the date."""

import time
from collections.abc import Callable
from datetime import datetime


class Clock:
    """The source drives it; everyone else reads it, on any thread."""

    def __init__(self, wall: Callable[[], float] = time.time) -> None:
        self.wall = wall
        self._offset_s = 0.0

    def now_s(self) -> float:
        return self._offset_s

    def advance(self, offset_s: float) -> None:
        self._offset_s = max(self._offset_s, offset_s)

    def unix_s(self, offset_s: float) -> float:
        """By the date as it is now, which may have been stepped since."""
        return self.wall() - (self.now_s() - offset_s)


def rfc3339(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s).astimezone().isoformat(timespec="milliseconds")
