"""Small jobs that the event loop repeats."""

import asyncio
import ctypes
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

_TRIM_EVERY_S = 10.0


@contextmanager
def every(period_s: float, chore: Callable[[], object]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def repeat() -> None:
        nonlocal timer
        timer = loop.call_later(period_s, repeat)
        chore()

    timer = loop.call_later(period_s, repeat)
    try:
        yield
    finally:
        timer.cancel()


def returning_memory() -> AbstractContextManager[None]:
    """glibc keeps what encoders and viewers have freed, in holes that would add up over months."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    return every(_TRIM_EVERY_S, lambda: trim(0)) if trim else nullcontext()
