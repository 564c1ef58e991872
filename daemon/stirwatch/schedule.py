"""The weekly schedule moves the arm switch at its edges; in between, a manual choice stands."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec

from stirwatch.settings.schedule import DAY_MIN, ArmedPeriod

WEEK_MIN = 7 * DAY_MIN
_FIRST_CREDIBLE_YEAR = 2025  # a board with no clock battery may boot in 1970


class Edge(msgspec.Struct, frozen=True):
    at: str  # local time
    armed: bool


class Schedule:
    def __init__(self, periods: Sequence[ArmedPeriod]) -> None:
        spans = [span for period in periods for span in period.spans()]

        def is_armed(minute: int) -> bool:
            return any((minute - start) % WEEK_MIN < length for start, length in spans)

        limits = {
            minute % WEEK_MIN for start, length in spans for minute in (start, start + length)
        }
        self._edges = {m: is_armed(m) for m in limits if is_armed(m) != is_armed(m - 1)}

    def __bool__(self) -> bool:
        return bool(self._edges)

    def last_edge(self, now: datetime) -> Edge | None:
        """None if the schedule never switches, or the clock has plainly not been set."""
        if not self._edges or now.year < _FIRST_CREDIBLE_YEAR:
            return None
        minute = now.weekday() * DAY_MIN + now.hour * 60 + now.minute
        ago_min, armed = min(((minute - m) % WEEK_MIN, armed) for m, armed in self._edges.items())
        return Edge((now - timedelta(minutes=ago_min)).isoformat(timespec="minutes"), armed)
