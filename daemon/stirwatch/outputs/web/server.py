"""Puts the routes behind the guards, and bounds what connections can take."""

import asyncio
import logging
import socket
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from stirwatch.model.stats import Stats
from stirwatch.outputs.web.access import Access
from stirwatch.outputs.web.guards import adding_safety_headers, refusing_foreigners
from stirwatch.outputs.web.replies import MAX_REQUEST_BYTES, PATIENCE_S, errors_as_json
from stirwatch.settings.root import Settings

MAX_CONNECTIONS = 128  # well below the descriptor limit, which recording needs too
_STATIC = Path(__file__).with_name("static")

log = logging.getLogger(__name__)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """Keeps a port scanner's nonsense and a phone's lost signal out of the journal."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | ConnectionError | web.RequestPayloadError)


log.addFilter(_is_our_fault)


class Routed(Protocol):
    def routes(self) -> list[web.RouteDef]: ...


class _TurnAway(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()


async def serve(listeners: list[socket.socket], app: web.Application, stats: Stats) -> None:
    """Runs until cancelled."""
    loop = asyncio.get_running_loop()
    silent: set[web.RequestHandler] = set()  # connected, and yet to send a request

    @web.middleware
    async def note_request(request: web.Request, handler: Handler) -> web.StreamResponse:
        silent.discard(request.protocol)
        return await handler(request)

    def close_if_silent(connection: web.RequestHandler) -> None:
        if connection in silent:
            silent.remove(connection)
            connection.force_close()

    def accept() -> asyncio.Protocol:
        assert runner.server
        if len(runner.server.connections) >= MAX_CONNECTIONS:
            stats.drop("web_connections")
            return _TurnAway()
        connection = runner.server()
        silent.add(connection)
        loop.call_later(PATIENCE_S, close_if_silent, connection)
        return connection

    app.middlewares.insert(0, note_request)
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=log,
        handler_cancellation=True,
        auto_decompress=False,
        keepalive_timeout=PATIENCE_S,
        shutdown_timeout=0.2,
    )
    await runner.setup()
    servers = [await loop.create_server(accept, sock=each, backlog=32) for each in listeners]
    try:
        await asyncio.Event().wait()
    finally:
        for server in servers:
            server.close()
        await runner.cleanup()


def application(
    settings: Callable[[], Settings], access: Access, parts: Iterable[Routed]
) -> web.Application:
    app = web.Application(
        client_max_size=MAX_REQUEST_BYTES,
        middlewares=[errors_as_json, refusing_foreigners(settings), access.requiring_password()],
    )
    app.on_response_prepare.append(adding_safety_headers(settings))
    app.add_routes([web.get("/", _page), web.static("/static", _STATIC)])
    for part in (access, *parts):
        app.add_routes(part.routes())
    return app


async def _page(_request: web.Request) -> web.StreamResponse:
    return web.FileResponse(_STATIC / "index.html")
