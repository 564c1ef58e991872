"""Joins the daemon to systemd. Anywhere else, nothing of it is imported."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from importlib.util import find_spec

from stirwatch.errors import ConfigError
from stirwatch.hub import Hub


def use_journal() -> None:
    if _logs_to_journal():
        from stirwatch.systemd.journal import take_over_logging

        take_over_logging()


@asynccontextmanager
async def supervised(hub: Hub) -> AsyncIterator[None]:
    with ExitStack() as stack:
        if _logs_to_journal():
            _send_records_to_journal(hub)
        if "NOTIFY_SOCKET" in os.environ:
            _start_notifying(hub, stack)
        yield


def _logs_to_journal() -> bool:
    # A terminal started by systemd inherits the variable, so it has to name our own stderr.
    stderr = os.fstat(sys.stderr.fileno())
    ours = os.environ.get("JOURNAL_STREAM") == f"{stderr.st_dev}:{stderr.st_ino}"
    return ours and find_spec("systemd") is not None


def _send_records_to_journal(hub: Hub) -> None:
    from stirwatch.systemd.journal import log_record

    # Through the loop, because a busy journal makes its sender wait.
    loop = asyncio.get_running_loop()
    hub.bus.subscribe(lambda record: loop.call_soon_threadsafe(log_record, record))


def _start_notifying(hub: Hub, stack: ExitStack) -> None:
    if find_spec("systemd") is None:
        raise ConfigError("running under systemd needs: sudo apt install python3-systemd")
    from stirwatch.systemd.notifier import Notifier

    notifier = Notifier(hub)
    stack.callback(hub.reloading.subscribe(lambda _: notifier.reloading()))
    stack.callback(hub.reloaded.subscribe(lambda _: notifier.reloaded()))
    stack.callback(hub.lifetime.stop_requested.subscribe(lambda _: notifier.stopping()))
    stack.callback(asyncio.create_task(notifier.run()).cancel)
