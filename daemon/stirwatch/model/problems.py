"""The problems that stand now. Each change is one health record and one log line."""

import logging
import threading

from stirwatch.model.bus import Bus
from stirwatch.model.records import Health

log = logging.getLogger(__name__)


class Problems:
    """Both calls are safe on any thread, and do nothing when nothing changes."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._lock = threading.Lock()
        self._standing: dict[str, str] = {}

    def standing(self) -> dict[str, str]:
        """Problem name to detail."""
        return self._standing.copy()

    def report(self, problem: str, detail: str, since_s: float = -1.0) -> None:
        """`since_s` is when it began, if that is known to be before now."""
        with self._lock:
            is_new = problem not in self._standing
            self._standing[problem] = detail
            if not is_new:
                return
            self._bus.post(Health(problem=problem, ok=False, detail=detail, offset_s=since_s))
        log.warning("%s: %s", problem, detail, extra={"STIRWATCH_PROBLEM": problem})
        self._bus.deliver()

    def clear(self, problem: str, detail: str = "") -> None:
        with self._lock:
            if self._standing.pop(problem, None) is None:
                return
            self._bus.post(Health(problem=problem, ok=True, detail=detail))
        log.info("%s: %s", problem, detail or "over", extra={"STIRWATCH_PROBLEM": problem})
        self._bus.deliver()
