"""The problems that stand now. Each change is one health record and one log line."""

import logging

from stirwatch.bus import Bus
from stirwatch.records.service import Health

log = logging.getLogger(__name__)


class Problems:
    """Both calls are safe on any thread, and do nothing when nothing changes."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._standing: dict[str, str] = {}

    def standing(self) -> dict[str, str]:
        """Problem name to detail."""
        return self._standing.copy()

    def report(self, problem: str, detail: str) -> None:
        with self._bus.lock:
            is_new = problem not in self._standing
            self._standing[problem] = detail
            if is_new:
                log.warning("%s: %s", problem, detail, extra={"STIRWATCH_PROBLEM": problem})
                self._bus.publish(Health(problem=problem, ok=False, detail=detail))

    def clear(self, problem: str, detail: str = "") -> None:
        if problem not in self._standing:
            return
        with self._bus.lock:
            if self._standing.pop(problem, None) is not None:
                log.info("%s: %s", problem, detail or "over", extra={"STIRWATCH_PROBLEM": problem})
                self._bus.publish(Health(problem=problem, ok=True, detail=detail))
