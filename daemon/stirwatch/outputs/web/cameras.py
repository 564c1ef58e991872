"""The other cameras, on this board and on others, reached through this one's page and login."""

import asyncio
import base64
import os
import re
import zlib
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
import msgspec
from aiohttp import web
from yarl import URL

from stirwatch.model.status import Status
from stirwatch.outputs.web.access import VOUCHER
from stirwatch.outputs.web.board import Board
from stirwatch.outputs.web.replies import (
    MAX_REQUEST_BYTES,
    SESSION_KEY,
    json_reply,
    read_query,
    send,
)
from stirwatch.settings.root import Settings

_STATUS_WAIT_S = 2.5
_WAITS = aiohttp.ClientTimeout(sock_connect=5, sock_read=70)  # saving may take a minute
_MAX_AT_ONCE = 24  # for each camera, so that a hung one can't take every connection
_PASSED_ON = re.compile(r"(?!api/(log|cameras))(api|files)/.+|metrics|\w+\.(jpg|mjpg)")
_ASKING_HEADERS = ("Content-Type", "Range", "If-Match")
_ANSWER_HEADERS = ("Content-Type", "Content-Length", "Content-Range", "Accept-Ranges", "ETag")
# What another board sends appears under our own origin, so it must not be a page or a script.
_SAFE_TYPES = re.compile(
    r"application/json|image/(jpeg|png)|video/mp4|text/(event-stream|plain)|multipart/x-mixed-replace"
)
_ADDED_HEADERS = {"Content-Security-Policy": "sandbox allow-same-origin", "X-Accel-Buffering": "no"}


class _Other(NamedTuple):
    name: str
    url: str
    headers: dict[str, str]
    socket: Path | None = None


class _Query(msgspec.Struct, forbid_unknown_fields=True):
    status: bool = True  # false leaves the other cameras in peace


class _Summary(msgspec.Struct):
    state: str
    armed: bool
    problems: dict[str, str]
    last_seq: int
    size: tuple[int, int] | None = None


class Cameras:
    def __init__(
        self, settings: Callable[[], Settings], board: Board, status: Callable[[], Status]
    ) -> None:
        self._settings, self._board, self._status = settings, board, status
        self._asking: Counter[str] = Counter()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/cameras", self._list),
            web.route("*", "/cameras/{id}/{path:.+}", self._pass_on),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        others, status = await self._others(), self._status()
        listed: list[dict[str, Any]] = [{"id": None, "name": status.camera}]
        listed += [{"id": key, "name": other.name} for key, other in others.items()]
        if read_query(request.query, _Query).status:
            own = {"status": msgspec.convert(status, _Summary, from_attributes=True)}
            found = await asyncio.gather(*map(self._summary, others.values()))
            listed = [about | more for about, more in zip(listed, [own, *found], strict=True)]
        return json_reply({"cameras": listed})

    async def _summary(self, other: _Other) -> dict[str, Any]:
        try:
            async with asyncio.timeout(_STATUS_WAIT_S), self._ask(other, "api/status") as answer:
                body = b""
                while chunk := await answer.content.read(MAX_REQUEST_BYTES - len(body)):
                    body += chunk
            return {"status": msgspec.json.decode(body, type=_Summary)}
        except web.HTTPError as error:
            return {"error": error.text}
        except TimeoutError:
            return {"error": "This camera does not answer."}
        except (ValueError, RecursionError):
            return {"error": f"This camera gave no status, but HTTP {answer.status}."}

    async def _pass_on(self, request: web.Request) -> web.StreamResponse:
        other = (await self._others()).get(request.match_info["id"])
        path = request.match_info["path"]
        if other is None or not _PASSED_ON.fullmatch(path) or {".", ".."} & set(path.split("/")):
            raise web.HTTPNotFound(text="There is no such camera, or it has no such address.")
        query = {key: value for key, value in request.query.items() if key != SESSION_KEY}
        headers, body = _only(request.headers, _ASKING_HEADERS), await request.read() or None
        async with self._ask(
            other, path, request.method, headers, params=query, data=body
        ) as answer:
            if not _SAFE_TYPES.fullmatch(answer.content_type):
                raise web.HTTPBadGateway(text=f"This camera's address gave HTTP {answer.status}.")
            headers = _only(answer.headers, _ANSWER_HEADERS) | _ADDED_HEADERS
            response = web.StreamResponse(status=answer.status, headers=headers)
            return await send(request, response, answer.content.iter_any(), patience_s=None)

    @asynccontextmanager
    async def _ask(
        self,
        other: _Other,
        path: str,
        method: str = "GET",
        headers: Mapping[str, str] = {},
        **options: Any,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        key = str(other.socket or other.url)
        if self._asking[key] >= _MAX_AT_ONCE:
            raise web.HTTPServiceUnavailable(text="This camera is too busy.")
        self._asking[key] += 1
        connector = aiohttp.UnixConnector(str(other.socket)) if other.socket else None
        headers = {**headers, **other.headers, "Accept-Encoding": "identity"}
        try:
            async with (
                aiohttp.ClientSession(
                    connector=connector, headers=headers, timeout=_WAITS
                ) as client,
                client.request(
                    method, URL(other.url) / path, allow_redirects=False, **options
                ) as answer,
            ):
                if answer.status == 401:  # passed on, it would log the visitor out of this page
                    raise web.HTTPBadGateway(text=_why_refused(other))
                yield answer
        except aiohttp.ClientSSLError:
            raise web.HTTPBadGateway(text="This camera's certificate is not trusted.") from None
        except aiohttp.ClientError:
            cause = "is not running" if other.socket else "can't be reached"
            raise web.HTTPBadGateway(text=f"This camera {cause}.") from None
        finally:
            self._asking[key] -= 1

    async def _others(self) -> dict[str, _Other]:
        """By their ids, which are their names where those fit in an address."""
        settings = self._settings().web
        voucher = {VOUCHER: "1"} if settings.password_hash else {}
        others = [
            _Other(name, "http://localhost/", voucher, socket)
            for name, socket in await asyncio.to_thread(self._board.neighbours)
        ]
        for name, camera in settings.cameras.items():
            basic = base64.b64encode(f"stirwatch:{camera.password}".encode()).decode()
            login = {"Authorization": f"Basic {basic}"} if camera.password else {}
            others.append(_Other(name, camera.url, login))
        by_id: dict[str, _Other] = {}
        for other in others:
            key = re.sub(r"[^A-Za-z0-9_-]+", "-", other.name)
            if key != other.name or key in by_id:
                key += f"-{zlib.crc32(os.fsencode(other.socket or other.name)):08x}"
            by_id[key] = other
        return by_id


def _only(headers: Mapping[str, str], names: tuple[str, ...]) -> dict[str, str]:
    return {name: headers[name] for name in names if name in headers}


def _why_refused(other: _Other) -> str:
    if other.socket:
        return "This camera has a password, so only a page with a password can show it."
    return "This camera refused the password in web.cameras."
