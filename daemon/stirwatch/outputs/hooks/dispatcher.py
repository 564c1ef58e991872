"""Hands each record to the hooks that asked for it. Runs on the event loop."""

import asyncio
from collections.abc import Collection

from stirwatch.model.problems import Problems
from stirwatch.model.records import MotionEnd, MotionStart, MotionUpdate, Record, Snapshot
from stirwatch.model.stats import Stats
from stirwatch.outputs.hooks.hook import Hook
from stirwatch.settings.hooks import HookSettings
from stirwatch.settings.root import Settings

_GRACE_S = 3.0  # at a stop, for the calls about the last event
_REMEMBERED_EVENTS = 64  # snapshots and clips follow their event, and don't name its zones


class HookDispatcher:
    def __init__(self, problems: Problems, stats: Stats) -> None:
        self._problems, self._stats = problems, stats
        self._hooks: dict[str, Hook] = {}
        self._zones_by_event: dict[int, Collection[str]] = {}

    def reconfigure(self, settings: Settings) -> None:
        wanted = settings.hooks
        for name in self._hooks.keys() - wanted.keys():
            self._hooks.pop(name).remove()
        for name in wanted:
            new = Hook(name, settings, self._problems, self._stats)
            self._hooks.setdefault(name, new).reconfigure(settings)

    def on_record(self, record: Record) -> None:
        if isinstance(record, MotionStart | MotionUpdate | MotionEnd):
            self._zones_by_event[record.event] = record.zones
            if len(self._zones_by_event) > _REMEMBERED_EVENTS:
                del self._zones_by_event[next(iter(self._zones_by_event))]
        for hook in self._hooks.values():
            if self._is_wanted(record, hook.settings):
                hook.call(record)

    async def close(self) -> None:
        workers = [worker for hook in self._hooks.values() for worker in hook.workers]
        if workers:
            await asyncio.wait(workers, timeout=_GRACE_S)
            for hook in self._hooks.values():
                hook.cancel()
            await asyncio.wait(workers, timeout=1)

    def _is_wanted(self, record: Record, hook: HookSettings) -> bool:
        if record.type not in hook.records:
            return False
        if isinstance(record, Snapshot) and hook.moment not in ("both", record.moment):
            return False
        # A clip salvaged after a crash is of an event whose zones we never saw: let it through.
        zones = self._zones_by_event.get(getattr(record, "event", 0))
        return not hook.zones or zones is None or any(zone in zones for zone in hook.zones)
