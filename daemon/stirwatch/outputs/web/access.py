"""Logging in: a session cookie for browsers, and HTTP Basic for other programs."""

import base64
import logging
import zlib
from collections.abc import Callable

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from stirwatch.outputs.web.gate import SESSION_S, Gate, TooManyGuesses
from stirwatch.outputs.web.guards import address_of
from stirwatch.outputs.web.replies import json_reply, read_json
from stirwatch.settings.root import Settings
from stirwatch.settings.web import is_loopback

log = logging.getLogger(__name__)

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP")


class _Login(msgspec.Struct, forbid_unknown_fields=True):
    password: str


class Access:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._gate: Gate | None = None
        # Cookies are shared between the ports of a host, and so between its cameras.
        self._cookie = f"stirwatch_{zlib.crc32(bytes(settings().storage.dir)):08x}"

    @property
    def gate(self) -> Gate | None:
        """None without a password. A reload that changes the password replaces the gate."""
        wanted = self._settings().web.password_hash
        if wanted != (self._gate and self._gate.password_hash):
            self._gate = Gate(wanted) if wanted else None
        return self._gate

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/api/login", self._log_in), web.post("/api/logout", self._log_out)]

    def requiring_password(self) -> Middleware:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            if gate := self.gate:
                await self._admit(request, gate)
            elif not _is_local(request):
                raise web.HTTPForbidden(
                    text="Visits from other machines need a password. "
                    "Set one with `stirwatch password`."
                )
            return await handler(request)

        return guard

    async def _admit(self, request: web.Request, gate: Gate) -> None:
        resource = request.match_info.route.resource
        is_public = resource is not None and resource.canonical in ("/", "/static", "/api/login")
        if is_public or gate.has_session(request.cookies.get(self._cookie, "")):
            return
        password = _basic_password(request)
        if password is None or not await _accepts(gate, password, request):
            # The challenge makes a browser show its own dialog, and the page has a better one.
            challenge = {"WWW-Authenticate": 'Basic realm="Stirwatch", charset="UTF-8"'}
            is_page = request.path.startswith("/api/") and "Referer" in request.headers
            raise web.HTTPUnauthorized(text="Log in first.", headers=None if is_page else challenge)

    async def _log_in(self, request: web.Request) -> web.Response:
        login = await read_json(request, _Login)
        reply = json_reply({})
        if gate := self.gate:
            if not await _accepts(gate, login.password, request):
                raise web.HTTPUnauthorized(text="Wrong password.")
            reply.set_cookie(
                self._cookie,
                gate.open_session(),
                max_age=SESSION_S,
                httponly=True,
                samesite="Strict",
                secure=request.headers.get("X-Forwarded-Proto") == "https" or None,
            )
        return reply

    async def _log_out(self, request: web.Request) -> web.Response:
        if gate := self.gate:
            gate.close_session(request.cookies.get(self._cookie, ""))
        reply = json_reply({})
        reply.del_cookie(self._cookie)
        return reply


def _is_local(request: web.Request) -> bool:
    """A reverse proxy connects from loopback, but its visitors are not local."""
    is_proxied = any(header in request.headers for header in _PROXY_HEADERS)
    return is_loopback(address_of(request, "peername")) and not is_proxied


def _basic_password(request: web.Request) -> str | None:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        return base64.b64decode(credentials).decode().partition(":")[2]
    except ValueError:
        return None


async def _accepts(gate: Gate, password: str, request: web.Request) -> bool:
    address = address_of(request, "peername")
    try:
        if await gate.accepts(password, address):
            return True
    except TooManyGuesses as error:
        retry = {"Retry-After": str(error.wait_s)}
        raise web.HTTPTooManyRequests(text=str(error), headers=retry) from None
    log.warning("wrong web password from %s", address)
    return False
