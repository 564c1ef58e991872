"""The web server. Until its first visitor it is only a socket, and aiohttp is not imported."""

import asyncio
import errno
import importlib
import logging
import socket
from collections.abc import Callable

from stirwatch.model.archive import Archive
from stirwatch.model.arming import Arming
from stirwatch.model.observation import Analysis
from stirwatch.model.problems import Problems
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats
from stirwatch.model.status import Status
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
        archive: Archive,
        arming: Arming,
        problems: Problems,
        stats: Stats,
        watched: Signal[Analysis],
        status: Callable[[], Status],
    ) -> None:
        self.url: str | None = None
        self._settings, self._archive, self._arming = settings, archive, arming
        self._problems, self._stats, self._watched, self._status = problems, stats, watched, status
        self._server = asyncio.create_task(self._serve(self._listen()))

    def reconfigure(self, settings: Settings) -> None:
        self._settings = settings

    async def close(self) -> None:
        self._server.cancel()
        await asyncio.wait([self._server])

    async def _serve(self, listener: socket.socket | None) -> None:
        while listener is None:  # at boot, the address may simply not be there yet
            await asyncio.sleep(_RETRY_S)
            listener = self._listen()
        with listener:
            await _first_visitor(listener)
            try:
                await asyncio.to_thread(importlib.import_module, "stirwatch.outputs.web.server")
                from stirwatch.outputs.web.server import application, serve

                app = application(
                    lambda: self._settings, self._archive, self._arming, self._watched, self._status
                )
                await serve(listener, app, self._stats)
            except Exception as error:  # the camera is worth more than its page
                log.exception("the web server failed")
                self._problems.report(_PROBLEM, f"the web page has stopped: {error}")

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


async def _first_visitor(listener: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    knocked = asyncio.Event()
    loop.add_reader(listener, knocked.set)
    try:
        await knocked.wait()
    finally:
        loop.remove_reader(listener)
