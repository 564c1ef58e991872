"""Puts the routes behind the guards, and bounds what connections can take."""

import asyncio
import logging
import socket
from collections.abc import Callable
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from stirwatch.model.archive import Archive
from stirwatch.model.arming import Arming
from stirwatch.model.observation import Analysis
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats
from stirwatch.model.status import Status
from stirwatch.outputs.web.access import Access
from stirwatch.outputs.web.api import Api
from stirwatch.outputs.web.files import Files
from stirwatch.outputs.web.guards import add_safety_headers, refusing_foreigners
from stirwatch.outputs.web.live import Live
from stirwatch.outputs.web.metrics import Metrics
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


class _TurnAway(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()


async def serve(listener: socket.socket, app: web.Application, stats: Stats) -> None:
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
    server = await loop.create_server(accept, sock=listener, backlog=32)
    try:
        await asyncio.Event().wait()
    finally:
        server.close()
        await runner.cleanup()


def application(
    settings: Callable[[], Settings],
    archive: Archive,
    arming: Arming,
    watched: Signal[Analysis],
    status: Callable[[], Status],
) -> web.Application:
    access = Access(settings)
    app = web.Application(
        client_max_size=MAX_REQUEST_BYTES,
        middlewares=[errors_as_json, refusing_foreigners(settings), access.requiring_password()],
    )
    app.on_response_prepare.append(add_safety_headers)
    app.add_routes([web.get("/", _page), web.static("/static", _STATIC), *access.routes()])
    for part in (
        Api(settings, archive, arming, status),
        Live(settings, watched, arming, access),
        Files(archive.root),
        Metrics(status),
    ):
        app.add_routes(part.routes())
    return app


async def _page(_request: web.Request) -> web.StreamResponse:
    return web.FileResponse(_STATIC / "index.html")
