"""Logging in and out: a session for browsers, and HTTP Basic for other programs."""

import base64
import logging
import zlib
from typing import NamedTuple

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from stirwatch.outputs.web.gate import SESSION_S, Gate, TooManyGuesses
from stirwatch.outputs.web.guards import address_of, is_from_neighbour, is_script_route
from stirwatch.outputs.web.replies import SESSION_KEY, json_reply, read_json
from stirwatch.settings.root import Settings
from stirwatch.settings.web import is_loopback

log = logging.getLogger(__name__)

VOUCHER = "X-Stirwatch-Logged-In"  # a neighbour's word that its visitor gave its password
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP")
# A browser never forgets a Basic password, so after logging out this cookie voids it.
_LOGGED_OUT = "out"


class _Login(msgspec.Struct, forbid_unknown_fields=True):
    password: str
    framed: bool = False


class _Visit(NamedTuple):
    request: web.Request
    visitor: str


class Access:
    def __init__(self, settings: Settings) -> None:
        self._gate: Gate | None = None
        self._visits: dict[int, _Visit] = {}  # being answered now, streams above all
        # Cookies are shared between the ports of a host, and so between its cameras.
        self._cookie = f"stirwatch_{zlib.crc32(bytes(settings.storage.dir)):08x}"
        self._web = settings.web
        self.reconfigure(settings)

    def reconfigure(self, settings: Settings) -> None:
        """A new password shuts out whoever had the old one."""
        self._web, wanted = settings.web, settings.web.password_hash
        if wanted != (self._gate and self._gate.password_hash):
            self._gate = Gate(wanted) if wanted else None
            self._cut_off(*(visit.visitor for visit in self._visits.values()))
        elif not self._web.neighbours:
            self._cut_off("neighbour")

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/api/login", self._log_in), web.post("/api/logout", self._log_out)]

    def requiring_password(self) -> Middleware:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            visitor = await self._admit(request)
            self._visits[id(request)] = _Visit(request, visitor)
            try:
                return await handler(request)
            finally:
                self._visits.pop(id(request), None)

        return guard

    async def _admit(self, request: web.Request) -> str:
        """Returns a name for the visitor, by which logging out finds their streams."""
        gate, session = self._gate, self._session_of(request)
        if is_from_neighbour(request):
            if not self._web.neighbours or (gate and VOUCHER not in request.headers):
                raise web.HTTPUnauthorized(text="Log in first.")
            return "neighbour"
        if gate is None:
            if not _is_local(request):
                raise web.HTTPForbidden(
                    text="Visits from other machines need a password. "
                    "Set one with `stirwatch password`."
                )
            return "local"
        resource = request.match_info.route.resource
        if resource and resource.canonical in ("/", "/static", "/api/login"):
            return "anybody"
        if gate.has_session(session):
            return session
        password = None if session == _LOGGED_OUT else _basic_password(request)
        if password is not None and await _accepts(gate, password, request):
            return _browser_of(request)
        # The challenge makes a browser show its own dialog, and the page has a better one.
        is_page = is_script_route(request) and "Referer" in request.headers
        is_page = is_page or session == _LOGGED_OUT
        challenge = {"WWW-Authenticate": 'Basic realm="Stirwatch", charset="UTF-8"'}
        raise web.HTTPUnauthorized(text="Log in first.", headers=None if is_page else challenge)

    async def _log_in(self, request: web.Request) -> web.Response:
        login = await read_json(request, _Login)
        if (gate := self._gate) is None:
            return json_reply({})
        if not await _accepts(gate, login.password, request):
            raise web.HTTPUnauthorized(text="Wrong password.")
        session = gate.open_session()
        # Browsers keep no cookie for a page in another site's frame.
        reply = json_reply({SESSION_KEY: session} if login.framed and self._web.framed_by else {})
        return self._with_cookie(reply, request, session)

    async def _log_out(self, request: web.Request) -> web.Response:
        if self._gate is None:
            return json_reply({})
        session = self._session_of(request)
        self._gate.close_session(session)
        del self._visits[id(request)]
        self._cut_off(session, _browser_of(request))
        return self._with_cookie(json_reply({}), request, _LOGGED_OUT)

    def _session_of(self, request: web.Request) -> str:
        in_address = request.query.get(SESSION_KEY) if self._web.framed_by else None
        return in_address or request.cookies.get(self._cookie, "")

    def _with_cookie(self, reply: web.Response, request: web.Request, value: str) -> web.Response:
        is_secure = request.headers.get("X-Forwarded-Proto") == "https" or None
        reply.set_cookie(
            self._cookie,
            value,
            max_age=SESSION_S,
            httponly=True,
            samesite="Strict",
            secure=is_secure,
        )
        return reply

    def _cut_off(self, *visitors: str) -> None:
        for request, visitor in list(self._visits.values()):
            if visitor in visitors and request.transport:
                request.transport.abort()


def _is_local(request: web.Request) -> bool:
    """A reverse proxy connects from loopback, but its visitors are not local."""
    is_proxied = any(header in request.headers for header in _PROXY_HEADERS)
    return is_loopback(address_of(request, "peername")) and not is_proxied


def _browser_of(request: web.Request) -> str:
    return f"{address_of(request, 'peername')} {request.headers.get('User-Agent')}"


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
