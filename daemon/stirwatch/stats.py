"""Counters and stage times, for status and metrics."""

import threading
from collections import Counter, defaultdict


class Stats:
    """Totals since the start. Safe on any thread."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._drops: Counter[str] = Counter()
        self._stages_s: defaultdict[str, float] = defaultdict(float)
        self._lock = threading.Lock()

    def count(self, name: str, amount: int = 1) -> None:
        with self._lock:
            self._counts[name] += amount

    def drop(self, what: str, amount: int = 1) -> None:
        """Whatever a bounded queue gave up: `clip_frames`, `socket_clients`, `mqtt_messages`."""
        with self._lock:
            self._drops[what] += amount

    def note_frame(self, was_analysed: bool, stages_s: dict[str, float]) -> None:
        """All that the pipeline counts for one frame, in one call."""
        with self._lock:
            self._counts["frames"] += 1
            self._counts["frames_analysed"] += was_analysed
            for stage, seconds in stages_s.items():
                self._stages_s[stage] += seconds

    def totals(self) -> tuple[dict[str, int], dict[str, int], dict[str, float]]:
        """Counts, drops and seconds by stage."""
        with self._lock:
            return dict(self._counts), dict(self._drops), dict(self._stages_s)
