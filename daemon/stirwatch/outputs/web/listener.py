"""The web server. Until its first visitor it is only a socket, and aiohttp is not imported."""

import asyncio
import errno
import logging
import socket
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from stirwatch.model.archive import Archive, Removal
from stirwatch.model.arming import Arming
from stirwatch.model.observation import Analysis
from stirwatch.model.problems import Problems
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats
from stirwatch.model.status import Status
from stirwatch.outputs.web.board import Board
from stirwatch.outputs.web.settings_file import SettingsFile
from stirwatch.settings.root import Settings

log = logging.getLogger(__name__)

_PROBLEM = "web"
_RETRY_S = 5.0
_CURES = {
    errno.EADDRINUSE: "another program uses that port; choose another `web.port`",
    errno.EADDRNOTAVAIL: "this machine has no such address; 0.0.0.0 means all of its own",
    errno.EACCES: "ports below 1024 need privileges; choose another `web.port`",
}


class WebListener:
    """Listens from the moment that it is made, on the running loop."""

    def __init__(
        self,
        settings: Settings,
        settings_file: SettingsFile,
        archive: Archive,
        removing: Signal[Removal],
        playable_copy: Callable[[Path, Path], object],
        arming: Arming,
        problems: Problems,
        stats: Stats,
        watched: Signal[Analysis],
        status: Callable[[], Status],
    ) -> None:
        self.url: str | None = None
        self._settings, self._archive, self._arming = settings, archive, arming
        self._problems, self._stats, self._watched, self._status = problems, stats, watched, status
        self._settings_file, self._board = settings_file, Board(settings)
        self._removing, self._playable_copy = removing, playable_copy
        self._reconfigured: Signal[Settings] = Signal()
        self._server = asyncio.create_task(self._serve(self._listen()))

    def reconfigure(self, settings: Settings) -> None:
        self._settings = settings
        self._settings_file.note_reload()
        self._board.reconfigure(settings)
        self._reconfigured.send(settings)

    async def close(self) -> None:
        self._server.cancel()
        await asyncio.wait([self._server])

    async def _serve(self, listener: socket.socket | None) -> None:
        while listener is None:  # at boot, the address may simply not be there yet
            await asyncio.sleep(_RETRY_S)
            listener = self._listen()
        with ExitStack() as stack:
            listeners = [stack.enter_context(each) for each in (listener, *self._board.join())]
            await _first_visitor(listeners)
            try:
                await asyncio.to_thread(import_module, "stirwatch.outputs.web.parts")
                await self._answer(listeners)
            except Exception as error:  # the camera is worth more than its page
                log.exception("the web server failed")
                self._problems.report(_PROBLEM, f"the web page has stopped: {error}")

    async def _answer(self, listeners: list[socket.socket]) -> None:
        from stirwatch.outputs.web import parts

        def settings() -> Settings:
            return self._settings

        access = parts.Access(self._settings)
        self._reconfigured.subscribe(access.reconfigure)
        copies = parts.PlayableCopies(self._playable_copy, self._removing)
        routed: list[parts.Routed] = [
            parts.Api(settings, self._arming, self._status),
            parts.SettingsApi(settings, self._settings_file),
            parts.Review(self._archive),
            parts.Files(self._archive.root, copies),
            parts.Live(settings, self._watched, self._arming),
            parts.Cameras(settings, self._board, self._status),
            parts.Metrics(self._status),
        ]
        await parts.serve(listeners, parts.application(settings, access, routed), self._stats)

    def _listen(self) -> socket.socket | None:
        host, port = self._settings.web.host, self._settings.web.port
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server(
                (host, port), family=family, dualstack_ipv6=host == "::"
            )
        except (OSError, ValueError) as error:  # ValueError: a kernel without IPv6
            cause = _CURES.get(getattr(error, "errno", 0), error)
            self._problems.report(
                _PROBLEM, f"the web page can't listen on {host} port {port}: {cause}"
            )
            return None
        if host in ("0.0.0.0", "::"):
            host = socket.gethostname()
        elif family == socket.AF_INET6:
            host = f"[{host}]"
        self.url = f"http://{host}:{listener.getsockname()[1]}/"
        self._problems.clear(_PROBLEM)
        return listener


async def _first_visitor(listeners: list[socket.socket]) -> None:
    loop = asyncio.get_running_loop()
    knocked = asyncio.Event()
    for listener in listeners:
        loop.add_reader(listener, knocked.set)
    try:
        await knocked.wait()
    finally:
        for listener in listeners:
            loop.remove_reader(listener)
