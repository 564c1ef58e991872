"""The arm switch, and triggers from outside."""

import math
import threading
from dataclasses import dataclass
from typing import NamedTuple

from stirwatch.model.bus import Bus
from stirwatch.model.records import Armed


class Trigger(NamedTuple):
    label: str
    duration_s: float


@dataclass(slots=True)
class ArmedTime:
    """One stretch of the timeline. Its end is filled in when the camera is disarmed."""

    from_s: float
    until_s: float = math.inf


class Arming:
    """Disarmed, the camera goes on learning and can be watched, but stores no picture or sound."""

    def __init__(self, bus: Bus) -> None:
        self.latest = ArmedTime(-math.inf)
        self._bus = bus
        self._lock = threading.Lock()
        self._trigger: Trigger | None = None

    @property
    def armed(self) -> bool:
        return self.latest.until_s == math.inf

    def covers(self, offset_s: float) -> bool:
        """Whether a frame of that moment may be part of an event now."""
        return self.armed and offset_s >= self.latest.from_s

    def restore(self, armed: bool) -> None:
        """As it was before a restart, with no record."""
        self.latest = ArmedTime(-math.inf, math.inf if armed else -math.inf)

    def set(self, armed: bool, by: str) -> None:
        """From any thread. A change is announced by an `armed` record."""
        with self._lock:
            if armed == self.armed:
                return
            offset_s = self._bus.post(Armed(armed=armed, by=by)).offset_s
            if armed:
                self.latest = ArmedTime(offset_s)
            else:
                self.latest.until_s = offset_s
        self._bus.deliver()

    def trigger(self, label: str, duration_s: float = 0.0) -> None:
        """Start or prolong an event at the next frame, if armed. Of several, the longest counts."""
        with self._lock:
            if self._trigger is None or duration_s > self._trigger.duration_s:
                self._trigger = Trigger(label, duration_s)

    @property
    def is_triggered(self) -> bool:
        return self._trigger is not None

    def take_trigger(self) -> Trigger | None:
        with self._lock:
            trigger, self._trigger = self._trigger, None
        return trigger
