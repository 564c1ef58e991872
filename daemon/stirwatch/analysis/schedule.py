"""The weekly schedule moves the arm switch at its edges; in between, a manual choice stands."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec

from stirwatch.model.archive import Archive
from stirwatch.model.arming import Arming
from stirwatch.model.clock import Clock
from stirwatch.model.records import Armed, Record
from stirwatch.settings.root import Settings
from stirwatch.settings.schedule import DAY_MIN, ArmedPeriod

log = logging.getLogger(__name__)

STATE_NAME = "arming"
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


class SavedArming(msgspec.Struct, frozen=True):
    v: int = 1
    armed: bool = True
    by: str = ""
    edge: Edge | None = None  # the last one obeyed


class SavedSwitch:
    """Keeps the arm switch across restarts, and lets the schedule move it. Runs on one thread."""

    def __init__(self, settings: Settings, arming: Arming, clock: Clock, archive: Archive) -> None:
        self._arming, self._clock, self._archive = arming, clock, archive
        self._saved = self._load()
        arming.restore(self._saved.armed)
        self._schedule = Schedule(settings.schedule)

    def reconfigure(self, settings: Settings) -> None:
        self._schedule = Schedule(settings.schedule)
        self.follow_schedule()

    def on_record(self, record: Record) -> None:
        if isinstance(record, Armed):
            self._save(armed=record.armed, by=record.by)

    def follow_schedule(self) -> None:
        edge = self._schedule.last_edge(datetime.fromtimestamp(self._clock.wall()))
        if edge and edge != self._saved.edge:
            self._arming.set(edge.armed, "schedule")
            self._save(edge=edge)
        elif not self._schedule and self._saved.edge:
            # A schedule that has been removed must not leave the camera disarmed for good.
            if self._saved.by == "schedule":
                self._arming.set(True, "schedule")
            self._save(edge=None)

    def _save(self, **changes: object) -> None:
        self._saved = msgspec.structs.replace(self._saved, **changes)
        self._archive.save_state(STATE_NAME, msgspec.json.encode(self._saved))

    def _load(self) -> SavedArming:
        try:
            return msgspec.json.decode(
                self._archive.load_state(STATE_NAME) or b"{}", type=SavedArming
            )
        except ValueError as error:
            log.warning("the saved arm switch is unreadable, so the camera is armed: %s", error)
            return SavedArming()
