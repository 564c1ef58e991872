"""The arm switch, and triggers from outside."""

from collections import deque

from stirwatch.bus import Bus
from stirwatch.records.service import Armed


class Arming:
    """Disarmed, the camera goes on learning and can be watched, but makes no events or clips."""

    def __init__(self, bus: Bus) -> None:
        self.armed = True
        self._bus = bus
        self._triggers: deque[str] = deque(maxlen=1)

    def set(self, armed: bool, by: str) -> None:
        """From any thread. A change is announced by an `armed` record."""
        with self._bus.lock:
            if armed != self.armed:
                self.armed = armed
                self._bus.publish(Armed(armed=armed, by=by))

    def trigger(self, label: str) -> None:
        """Start or prolong an event at the next analysed frame, if armed."""
        self._triggers.append(label)

    def take_trigger(self) -> str | None:
        return self._triggers.popleft() if self._triggers else None
