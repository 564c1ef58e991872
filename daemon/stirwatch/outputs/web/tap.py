"""Takes something from the next analysed frame, only while somebody waits for it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, Future

from stirwatch.model.observation import Analysis
from stirwatch.model.signals import Signal

Render = Callable[[], bytes]


class Tap:
    """`take` runs on the analysis thread: it keeps what it needs, and returns the slow part.

    Everyone who is waiting shares one result. A slow viewer misses frames; nothing queues.
    """

    def __init__(
        self, analysed: Signal[Analysis], take: Callable[[Analysis], Render], renderer: Executor
    ) -> None:
        self._analysed = analysed
        self._take = take
        self._renderer = renderer
        self._coming: asyncio.Task[bytes] | None = None

    async def next(self) -> bytes:
        if self._coming is None or self._coming.done():
            self._coming = asyncio.create_task(self._produce())
        return await asyncio.shield(self._coming)

    async def _produce(self) -> bytes:
        taken: Future[Render] = Future()

        def on_analysed(analysis: Analysis) -> None:
            if not taken.done() and taken.set_running_or_notify_cancel():
                taken.set_result(self._take(analysis))

        unsubscribe = self._analysed.subscribe(on_analysed)
        try:
            render = await asyncio.wrap_future(taken)
        finally:
            unsubscribe()
        return await asyncio.get_running_loop().run_in_executor(self._renderer, render)
