"""JSON in and out. Every refusal is `{"error": "..."}`."""

import asyncio
from collections.abc import Mapping
from typing import TypeVar

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

MAX_REQUEST_BYTES = 256 * 1024  # the most areas with the most corners take about half of this
PATIENCE_S = 15.0  # for a client that neither sends nor reads

_Shape = TypeVar("_Shape")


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
        return msgspec.convert(dict(query), shape, strict=False)
    except ValueError as error:
        raise web.HTTPBadRequest(text=f"Bad query: {error}") from None


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        reply = json_reply({"error": error.text}, error.status)
        error.headers.pop("Content-Type", None)
        reply.headers.extend(error.headers)
        return reply
