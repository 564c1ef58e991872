"""The one timeline: seconds since the first picture, and how they relate to the date."""

import threading
import time
from collections.abc import Callable
from datetime import datetime


class Clock:
    """A camera starts it running, and a file moves it along. Anyone may read it, on any thread."""

    def __init__(self, wall: Callable[[], float] = time.time) -> None:
        self.wall = wall
        self.origin_s: float | None = None  # time.monotonic() at a camera's first picture
        self._offset_s = 0.0
        self._lock = threading.Lock()

    def now_s(self) -> float:
        return self._offset_s if self.origin_s is None else time.monotonic() - self.origin_s

    def offset_of(self, monotonic_s: float) -> float:
        """The first moment that is asked about becomes the origin."""
        with self._lock:
            if self.origin_s is None:
                self.origin_s = monotonic_s
        return max(0.0, monotonic_s - self.origin_s)

    def advance(self, offset_s: float) -> None:
        self._offset_s = max(self._offset_s, offset_s)

    def unix_s(self, offset_s: float) -> float:
        """By the date as it is now, which may have been stepped since."""
        return self.wall() - (self.now_s() - offset_s)


def rfc3339(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s).astimezone().isoformat(timespec="milliseconds")
