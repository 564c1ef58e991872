"""The arm switch, and triggers from outside."""

from collections import deque
from typing import NamedTuple

from stirwatch.bus import Bus
from stirwatch.records.service import Armed


class Trigger(NamedTuple):
    label: str
    duration_s: float


class Arming:
    """Disarmed, the camera goes on learning and can be watched, but makes no events or clips."""

    def __init__(self, bus: Bus) -> None:
        self.armed = True
        self._bus = bus
        self._triggers: deque[Trigger] = deque(maxlen=1)

    def set(self, armed: bool, by: str) -> None:
        """From any thread. A change is announced by an `armed` record."""
        with self._bus.lock:
            if armed != self.armed:
                self.armed = armed
                self._bus.publish(Armed(armed=armed, by=by))

    def trigger(self, label: str, duration_s: float = 0.0) -> None:
        """Start or prolong an event at the next analysed frame, if armed."""
        self._triggers.append(Trigger(label, duration_s))

    @property
    def is_triggered(self) -> bool:
        return bool(self._triggers)

    def take_trigger(self) -> Trigger | None:
        return self._triggers.popleft() if self._triggers else None
