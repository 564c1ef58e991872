"""JSON in and out. Every refusal is `{"error": "..."}`."""

import asyncio
from collections.abc import AsyncIterable, Callable, Mapping
from typing import TypeVar

import msgspec
from aiohttp import ClientError, web
from aiohttp.typedefs import Handler

from stirwatch.model.archive import ChangeRefusedError, NotStoredError
from stirwatch.outputs.disk_reads import on_disk

MAX_REQUEST_BYTES = 256 * 1024  # the most areas with the most corners take about half of this
PATIENCE_S = 15.0  # for a client that neither sends nor reads
SESSION_KEY = "session"  # in the address, for a page in a frame

_Shape = TypeVar("_Shape")
_Argument = TypeVar("_Argument")


def json_reply(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


async def read_json(request: web.Request, shape: type[_Shape]) -> _Shape:
    if (size := request.content_length or 0) > MAX_REQUEST_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_REQUEST_BYTES, size)
    try:
        async with asyncio.timeout(PATIENCE_S):
            return msgspec.json.decode(await request.read(), type=shape)
    except TimeoutError:
        raise web.HTTPRequestTimeout from None
    except (ValueError, RecursionError) as error:
        raise web.HTTPBadRequest(text=f"Bad request body: {error}") from None


def read_query(query: Mapping[str, str], shape: type[_Shape]) -> _Shape:
    try:
        given = {key: value for key, value in query.items() if key != SESSION_KEY}
        return msgspec.convert(given, shape, strict=False)
    except ValueError as error:
        raise web.HTTPBadRequest(text=f"Bad query: {error}") from None


async def from_storage(work: Callable[[_Argument], _Shape], argument: _Argument) -> _Shape:
    """Off the loop, with storage's refusals as HTTP's."""
    try:
        return await on_disk(work, argument)
    except (NotStoredError, FileNotFoundError):
        raise web.HTTPNotFound(text="This is not stored. It may have been removed.") from None
    except ChangeRefusedError as error:
        raise web.HTTPConflict(text=str(error)) from None
    except OSError as error:
        raise web.HTTPServiceUnavailable(text=f"Storage is failing: {error}") from None


async def send(
    request: web.Request,
    response: web.StreamResponse,
    chunks: AsyncIterable[bytes],
    patience_s: float | None = PATIENCE_S,
) -> web.StreamResponse:
    """Once the headers have gone, hanging up is the only way left to tell of a failure."""
    if request.method == "HEAD":
        return response
    try:
        await response.prepare(request)
        async for chunk in chunks:
            async with asyncio.timeout(patience_s):
                await response.write(chunk)
    except (OSError, ClientError):
        if request.transport:
            request.transport.abort()
    return response


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        reply = json_reply({"error": error.text}, error.status)
        error.headers.pop("Content-Type", None)
        reply.headers.extend(error.headers)
        return reply
