"""Reads of the storage folder, for code on the event loop.

`asyncio.to_thread` won't do: a hung disk would take every thread of its pool, and the process could
neither check a password nor exit.
"""

import asyncio
import errno
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_Argument = TypeVar("_Argument")
_Found = TypeVar("_Found")

_PATIENCE_S = 10.0
_turns = threading.Semaphore(4)


async def on_disk(read: Callable[[_Argument], _Found], argument: _Argument) -> _Found:
    """Raises what `read` raises, or TimeoutError, which is an OSError."""
    outcome: Future[_Found] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(read(argument))
        except Exception as error:
            outcome.set_exception(error)
        finally:
            _turns.release()

    try:
        async with asyncio.timeout(_PATIENCE_S):
            while not _turns.acquire(blocking=False):
                await asyncio.sleep(0.01)
            threading.Thread(target=work, name="disk-read", daemon=True).start()
            return await asyncio.wrap_future(outcome)
    except TimeoutError:
        raise TimeoutError(errno.ETIMEDOUT, "the disk does not answer") from None
