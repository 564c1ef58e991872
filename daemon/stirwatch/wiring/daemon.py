"""Starts the daemon's parts in order, and stops them in reverse."""

import asyncio
import logging
import signal
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path

from stirwatch.control.server import SocketServer
from stirwatch.errors import StirwatchError
from stirwatch.frames import Source
from stirwatch.hub import Hub
from stirwatch.kernels import ready_kernels
from stirwatch.pipeline import Pipeline
from stirwatch.settings.socket import SocketSettings
from stirwatch.wiring.arming import keeping_arming
from stirwatch.wiring.cameras import watching_camera
from stirwatch.wiring.chores import returning_memory
from stirwatch.wiring.publishers import publishing
from stirwatch.wiring.reloading import reload_settings
from stirwatch.wiring.sources import open_source
from stirwatch.wiring.storage import storing
from stirwatch.wiring.systemd import supervised
from stirwatch.wiring.web import serving

_PIPELINE_STOP_S = 10.0

log = logging.getLogger(__name__)


async def run_daemon(
    hub: Hub,
    config_path: Path | None = None,
    *,
    source_for: Callable[[Hub], Source] = open_source,
    on_started: Callable[[], object] = lambda: None,
) -> int:
    """Until a signal, the end of a file, or a vital failure. Returns the exit status."""
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, hub.lifetime.stop)
    loop.add_signal_handler(signal.SIGINT, hub.lifetime.stop)
    loop.add_signal_handler(signal.SIGHUP, reload_settings, hub, config_path)
    async with AsyncExitStack() as parts:
        wake = hub.lifetime.stop_requested.subscribe(
            lambda _: loop.call_soon_threadsafe(stopping.set)
        )
        parts.callback(wake)
        # These two outlast storage, whose first and last records they carry.
        server = SocketServer(hub)
        parts.push_async_callback(server.close)
        await parts.enter_async_context(publishing(hub))
        parts.enter_context(storing(hub))
        parts.enter_context(keeping_arming(hub))
        hub.started.set()
        await _listen(hub, server)
        await parts.enter_async_context(supervised(hub))
        parts.enter_context(watching_camera(hub))
        await parts.enter_async_context(serving(hub))
        parts.enter_context(returning_memory())
        on_started()
        parts.push_async_callback(_start_pipeline(hub, source_for))
        await stopping.wait()
    return hub.lifetime.exit_status


async def _listen(hub: Hub, server: SocketServer) -> None:
    try:
        await server.listen(hub.settings.socket.path)
    except StirwatchError as error:
        if hub.settings.socket != SocketSettings():
            raise
        # Nobody asked for this path, so it is no reason to leave a second camera unwatched.
        hub.problems.report("socket_unavailable", str(error))


def _start_pipeline(hub: Hub, source_for: Callable[[Hub], Source]) -> Callable[[], Awaitable[None]]:
    """Returns the function that stops it."""

    def analyse() -> None:
        ready_kernels()  # a first start compiles: not while a camera's frames queue up
        if not hub.lifetime.stopping.is_set():
            Pipeline(hub, is_live=True).run(source_for(hub))
        hub.lifetime.stop()

    thread = hub.lifetime.start_vital("analysis", analyse)

    async def stop() -> None:
        hub.lifetime.stop()
        # Before the first frame there is nothing to finish, and compiling can't be hurried.
        has_begun = hub.progress.stream is not None
        await asyncio.to_thread(thread.join, _PIPELINE_STOP_S if has_begun else 1.0)
        if thread.is_alive() and has_begun:
            log.error("the source did not stop within %.0f s", _PIPELINE_STOP_S)
            hub.lifetime.stop(1)

    return stop
