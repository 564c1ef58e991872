"""Counters and stage times, for status and metrics."""

import threading
from collections import Counter

from msgspec import Struct
from msgspec.structs import asdict


class Stages(Struct):
    buffer: float = 0.0
    convert: float = 0.0
    detect: float = 0.0
    publish: float = 0.0


class Stats:
    """Totals since the start. Safe on any thread."""

    def __init__(self) -> None:
        # Each of these has one writer at a time, and can do without the lock.
        self.frames = self.frames_analysed = 0
        self.stages_s = Stages()
        self._counts: Counter[str] = Counter()
        self._drops: Counter[str] = Counter()
        self._lock = threading.Lock()

    def count(self, name: str, amount: int = 1) -> None:
        with self._lock:
            self._counts[name] += amount

    def drop(self, what: str, amount: int = 1) -> None:
        """Whatever a bounded queue gave up: `clip_frames`, `socket_clients`, `mqtt_messages`."""
        with self._lock:
            self._drops[what] += amount

    def totals(self) -> tuple[dict[str, int], dict[str, int], dict[str, float]]:
        """Counts, drops and seconds by stage."""
        frames = {"frames": self.frames, "frames_analysed": self.frames_analysed}
        with self._lock:
            return frames | self._counts, dict(self._drops), asdict(self.stages_s)
