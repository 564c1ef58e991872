"""The web server. Until its first visitor it is only a socket, and aiohttp is not imported."""

import asyncio
import errno
import importlib
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from stirwatch.hub import Hub

log = logging.getLogger(__name__)

_PROBLEM = "web"
_RETRY_S = 5.0
_CURES = {
    errno.EADDRINUSE: "another program uses that port; choose another `web.port`",
    errno.EADDRNOTAVAIL: "this machine has no such address; 0.0.0.0 means all of its own",
    errno.EACCES: "ports below 1024 need privileges; choose another `web.port`",
}


@asynccontextmanager
async def serving(hub: Hub) -> AsyncIterator[None]:
    if not hub.settings.web.enabled:
        yield
        return
    server = asyncio.create_task(_serve(hub, _listen(hub)))
    try:
        yield
    finally:
        server.cancel()
        await asyncio.wait([server])


async def _serve(hub: Hub, listener: socket.socket | None) -> None:
    while listener is None:  # at boot, the address may simply not be there yet
        await asyncio.sleep(_RETRY_S)
        listener = _listen(hub)
    with listener:
        await _first_visitor(listener)
        try:
            await asyncio.to_thread(importlib.import_module, "stirwatch.web.server")
            from stirwatch.web.server import serve

            await serve(hub, listener)
        except Exception as error:  # the camera is worth more than its page
            log.exception("the web server failed")
            hub.problems.report(_PROBLEM, f"the web page has stopped: {error}")


def _listen(hub: Hub) -> socket.socket | None:
    host, port = hub.settings.web.host, hub.settings.web.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError) as error:  # ValueError: a kernel without IPv6
        cause = _CURES.get(getattr(error, "errno", 0), error)
        hub.problems.report(_PROBLEM, f"the web page can't listen on {host} port {port}: {cause}")
        return None
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    elif family == socket.AF_INET6:
        host = f"[{host}]"
    hub.web_url = f"http://{host}:{listener.getsockname()[1]}/"
    hub.problems.clear(_PROBLEM)
    return listener


async def _first_visitor(listener: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    knocked = asyncio.Event()
    loop.add_reader(listener, knocked.set)
    try:
        await knocked.wait()
    finally:
        loop.remove_reader(listener)
