"""One hook's queue, workers and retries. A hook that hangs holds up only itself."""

import asyncio
from collections import deque

from stirwatch.model.problems import Problems
from stirwatch.model.records import Health, Record
from stirwatch.model.stats import Stats
from stirwatch.outputs.hooks.calls import HookFailure, post, run_command
from stirwatch.settings.root import Settings

MAX_WAITING = 100
_FIRST_PAUSE_S = 1.0
_LONGEST_PAUSE_S = 60.0
_PROBLEM_PREFIX = "hook:"


class Hook:
    def __init__(self, name: str, settings: Settings, problems: Problems, stats: Stats) -> None:
        self.settings = settings.hooks[name]
        self._storage_dir = settings.storage.dir
        self._problems, self._stats = problems, stats
        self._name = name
        self._problem = _PROBLEM_PREFIX + name
        self._waiting: deque[Record] = deque(maxlen=MAX_WAITING)
        self.workers: set[asyncio.Task[None]] = set()

    def reconfigure(self, settings: Settings) -> None:
        self.settings = settings.hooks[self._name]

    def call(self, record: Record) -> None:
        if isinstance(record, Health) and record.problem == self._problem:
            return
        if len(self._waiting) == MAX_WAITING:
            self._stats.drop("hook_calls")
        self._waiting.append(record)
        self.workers = {worker for worker in self.workers if not worker.done()}
        if len(self.workers) < self.settings.concurrency:
            self.workers.add(asyncio.create_task(self._work()))

    def cancel(self) -> None:
        for worker in self.workers:
            worker.cancel()

    def remove(self) -> None:
        self.cancel()
        self._problems.clear(self._problem, "the hook was removed")

    async def _work(self) -> None:
        while self._waiting:
            record = self._waiting.popleft()
            failure = await self._deliver(record)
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

    async def _deliver(self, record: Record) -> HookFailure | None:
        hook = self.settings
        attempt = post if hook.url else run_command
        failure = None
        for tried in range(hook.tries):
            if tried:
                await asyncio.sleep(min(_LONGEST_PAUSE_S, _FIRST_PAUSE_S * 4 ** (tried - 1)))
            try:
                async with asyncio.timeout(hook.timeout_s):
                    await attempt(hook, record, self._storage_dir)
                return None
            except TimeoutError:
                failure = HookFailure(f"not done within {hook.timeout_s:g} s")
            except HookFailure as error:
                failure = error
                if error.is_final:
                    break
        return failure
