"""A process for each input, so that all cores work and a decoder's crash costs one file."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeAlias

from stirwatch.cli.scan_job import Done, News, Progress
from stirwatch.model.lifetime import Lifetime

Work: TypeAlias = Callable[[int, Callable[[News], None]], None]

_POLL_S = 0.2


@dataclass
class _Worker:
    number: int
    process: BaseProcess
    pipe: Connection
    held: list[News] = field(default_factory=list)
    done: Done | None = None


def in_parallel(
    work: Work, paths: Sequence[Path], jobs: int, lifetime: Lifetime
) -> Iterator[tuple[int, News]]:
    """Progress comes at once. All else comes in the inputs' order, each one's ending with Done."""
    waiting = deque(range(len(paths)))
    unreported: deque[_Worker] = deque()
    running: dict[Any, _Worker] = {}
    try:
        while waiting or unreported:
            if lifetime.stopping.is_set():
                waiting.clear()
                for worker in running.values():
                    worker.process.terminate()  # it ends its open event, and finishes its outputs
            while waiting and len(running) < jobs:
                worker = _start(work, waiting.popleft(), list(running), lifetime)
                unreported.append(worker)
                running[worker.pipe] = worker
            for pipe in wait(list(running), _POLL_S) if running else []:
                worker = running[pipe]
                if (news := _receive(worker)) is None:
                    del running[pipe]
                elif isinstance(news, Progress):
                    yield worker.number, news
            while unreported:
                first = unreported[0]
                held, first.held = first.held, []
                yield from ((first.number, news) for news in held)
                if first.pipe in running:
                    break
                unreported.popleft()
                crashed = Done(failure=f"{paths[first.number]}: its scan crashed")
                yield first.number, first.done or crashed
    finally:
        for worker in running.values():
            worker.pipe.close()  # its next message fails, and ends it
        for worker in running.values():
            worker.process.join()


def _start(work: Work, number: int, others: list[Connection], lifetime: Lifetime) -> _Worker:
    # A fork has the libraries and the kernels loaded, and there are no threads to lose yet.
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)

    def serve() -> None:
        signal.signal(signal.SIGTERM, lambda *_: lifetime.stop())
        for pipe in (ours, *others):
            pipe.close()
        with suppress(BrokenPipeError):
            work(number, theirs.send)

    process = context.Process(target=serve)
    process.start()
    theirs.close()
    return _Worker(number, process, ours)


def _receive(worker: _Worker) -> News | None:
    """None once it has ended."""
    try:
        news: News = worker.pipe.recv()
    except (EOFError, OSError):
        worker.pipe.close()
        worker.process.join()
        worker.process.close()
        return None
    if isinstance(news, Done):
        worker.done = news
    elif not isinstance(news, Progress):
        worker.held.append(news)
    return news
