"""Hands each record to the hooks that asked for it. Runs on the event loop."""

import asyncio
from collections.abc import Callable

from stirwatch.model.problems import Problems
from stirwatch.model.records import Activity, Health, MotionStart, Record, Snapshot
from stirwatch.model.stats import Stats
from stirwatch.outputs.hooks.calls import load_http
from stirwatch.outputs.hooks.choosing import Chooser
from stirwatch.outputs.hooks.filling import Call
from stirwatch.outputs.hooks.hook import Hook
from stirwatch.outputs.hooks.story import Story
from stirwatch.settings.hooks import HookSettings
from stirwatch.settings.objects import ANSWER_WITHIN_S, MODEL_PROBLEM
from stirwatch.settings.root import Settings

_GRACE_S = 3.0  # at a stop, for the calls about the last event
_REMEMBERED_EVENTS = 64  # snapshots and clips follow their event


class HookDispatcher:
    def __init__(self, problems: Problems, stats: Stats, page_url: Callable[[], str]) -> None:
        self._problems, self._stats, self._page_url = problems, stats, page_url
        self._hooks: dict[str, Hook] = {}
        self._events: dict[int, tuple[Story, dict[str, Chooser]]] = {}
        self._is_model_down = False
        self._loading: asyncio.Task[None] | None = None

    def reconfigure(self, settings: Settings) -> None:
        wanted = settings.hooks
        for name in self._hooks.keys() - wanted.keys():
            self._hooks.pop(name).remove()
        for name in wanted:
            new = Hook(name, settings, self._problems, self._stats, self._page_url)
            self._hooks.setdefault(name, new).reconfigure(settings)

    def on_record(self, record: Record) -> None:
        if isinstance(record, MotionStart):
            if not self._loading and any(hook.settings.url for hook in self._hooks.values()):
                self._loading = asyncio.create_task(load_http())  # while the picture is made
            self._events[record.event] = Story(is_unlabelled=self._is_model_down), {}
            if len(self._events) > _REMEMBERED_EVENTS:
                del self._events[next(iter(self._events))]
        if (event := getattr(record, "event", 0)) in self._events:
            self._tell(event, record)
            return
        call = Call(record, getattr(record, "zones", ()), getattr(record, "objects", ()))
        for hook in self._hooks.values():
            if _is_wanted_alone(record, hook.settings):
                hook.call(call)
        if isinstance(record, Health) and record.problem == MODEL_PROBLEM:
            self._on_model_health(record)

    async def close(self) -> None:
        workers = [worker for hook in self._hooks.values() for worker in hook.workers]
        if workers:
            await asyncio.wait(workers, timeout=_GRACE_S)
            for hook in self._hooks.values():
                hook.cancel()
            await asyncio.wait(workers, timeout=1)

    def _on_model_health(self, health: Health) -> None:
        self._is_model_down = not health.ok
        for event, (story, _) in self._events.items():
            # A short event can be over before a model that hangs is found out.
            is_recent = not story.end or health.offset_s - story.end.offset_s < 2 * ANSWER_WITHIN_S
            if is_recent and not health.ok:
                self._tell(event, health)

    def _tell(self, event: int, record: Record) -> None:
        story, choosers = self._events[event]
        story.add(record)
        for name, hook in self._hooks.items():
            for chosen in choosers.setdefault(name, Chooser(story)).choose(record, hook.settings):
                hook.call(story.call_for(chosen))


def _is_wanted_alone(record: Record, hook: HookSettings) -> bool:
    """Files recovered after a crash are of an event that we never saw, so they pass the filters."""
    if record.type not in hook.records:
        return False
    if isinstance(record, Snapshot):
        return hook.moment in (record.moment, "both", "all")
    return not (isinstance(record, Activity) and hook.zones) or any(
        zone in record.zones for zone in hook.zones
    )
