"""Keeps the arm switch across restarts, and lets the schedule move it."""

import logging
from contextlib import AbstractContextManager
from datetime import datetime

import msgspec

from stirwatch.archive import Archive
from stirwatch.hub import Hub
from stirwatch.records.base import Record
from stirwatch.records.service import Armed
from stirwatch.schedule import Edge, Schedule
from stirwatch.wiring.chores import every

STATE_NAME = "arming"
_CHECK_EVERY_S = 5.0  # not a sleep until the next edge, because the clock may be stepped

log = logging.getLogger(__name__)


class SavedArming(msgspec.Struct, frozen=True):
    v: int = 1
    armed: bool = True
    by: str = ""
    edge: Edge | None = None  # the last one obeyed


class ArmingKeeper:
    def __init__(self, hub: Hub, archive: Archive) -> None:
        self._hub = hub
        self._archive = archive
        self._saved = self._load()
        self._schedule = Schedule(hub.settings.schedule)
        hub.arming.armed = self._saved.armed
        hub.bus.subscribe(self._remember)
        hub.reloaded.subscribe(lambda _: self._change_schedule())

    def follow_schedule(self) -> None:
        now = datetime.fromtimestamp(self._hub.bus.wall_clock())
        edge = self._schedule.last_edge(now)
        with self._hub.bus.lock:
            if edge and edge != self._saved.edge:
                self._hub.arming.set(edge.armed, "schedule")
                self._save(edge=edge)
            elif not self._schedule and self._saved.edge:
                # A schedule that has been removed must not leave the camera disarmed for good.
                if self._saved.by == "schedule":
                    self._hub.arming.set(True, "schedule")
                self._save(edge=None)

    def _change_schedule(self) -> None:
        self._schedule = Schedule(self._hub.settings.schedule)
        self.follow_schedule()

    def _remember(self, record: Record) -> None:
        if isinstance(record, Armed):
            self._save(armed=record.armed, by=record.by)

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


def keeping_arming(hub: Hub) -> AbstractContextManager[None]:
    assert hub.archive is not None
    keeper = ArmingKeeper(hub, hub.archive)
    keeper.follow_schedule()
    return every(_CHECK_EVERY_S, keeper.follow_schedule)
