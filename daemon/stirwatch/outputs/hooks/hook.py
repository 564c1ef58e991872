"""One hook's queue, workers and retries. A hook that hangs holds up only itself."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from stirwatch.model.problems import Problems
from stirwatch.model.records import Health
from stirwatch.model.stats import Stats
from stirwatch.outputs.hooks.calls import HookFailure, try_hook
from stirwatch.outputs.hooks.cooldown import Cooldown
from stirwatch.outputs.hooks.filling import Call
from stirwatch.settings.root import Settings

MAX_WAITING = 100
_FIRST_PAUSE_S = 1.0
_LONGEST_PAUSE_S = 60.0
_PROBLEM_PREFIX = "hook:"


class Hook:
    def __init__(
        self,
        name: str,
        settings: Settings,
        problems: Problems,
        stats: Stats,
        page_url: Callable[[], str],
    ) -> None:
        self.settings = settings.hooks[name]
        self._storage_dir = settings.storage.dir
        self._problems, self._stats, self._page_url = problems, stats, page_url
        self._name = name
        self._problem = _PROBLEM_PREFIX + name
        self._cooldown = Cooldown()
        self._waiting: deque[Call] = deque(maxlen=MAX_WAITING)
        self.workers: set[asyncio.Task[None]] = set()

    def reconfigure(self, settings: Settings) -> None:
        self.settings = settings.hooks[self._name]

    def call(self, call: Call) -> None:
        record, hook = call.record, self.settings
        if isinstance(record, Health) and record.problem == self._problem:
            return
        if hook.needs_file and not getattr(record, "path", None):
            return  # activity whose video could not be stored
        if not self._cooldown.allows(record, hook.cooldown_s, time.monotonic()):
            self._stats.count("hook_calls_skipped")
            return
        if len(self._waiting) == MAX_WAITING:
            self._stats.drop("hook_calls")
        self._waiting.append(call)
        self.workers = {worker for worker in self.workers if not worker.done()}
        if len(self.workers) < hook.concurrency:
            self.workers.add(asyncio.create_task(self._work()))

    def cancel(self) -> None:
        for worker in self.workers:
            worker.cancel()

    def remove(self) -> None:
        self.cancel()
        self._problems.clear(self._problem, "the hook was removed")

    async def _work(self) -> None:
        while self._waiting:
            call = self._waiting.popleft()
            record, failure = call.record, await self._deliver(call)
            if failure:
                self._stats.drop("hook_calls")
            else:
                self._stats.count("hook_calls")
            if isinstance(record, Health) and record.problem.startswith(_PROBLEM_PREFIX):
                continue  # or two hooks could report on each other for ever
            if failure:
                self._problems.report(self._problem, f"the hook {self._name} failed: {failure}")
            else:
                self._problems.clear(self._problem)

    async def _deliver(self, call: Call) -> HookFailure | None:
        hook = self.settings
        failure = None
        for tried in range(hook.tries):
            if tried:
                await asyncio.sleep(min(_LONGEST_PAUSE_S, _FIRST_PAUSE_S * 4 ** (tried - 1)))
            try:
                await try_hook(hook, call, self._page_url(), self._storage_dir)
                return None
            except HookFailure as error:
                failure = error
                if error.is_final:
                    break
        return failure
