"""Keeps other web sites, open in the user's browser, from using the camera."""

from collections.abc import Awaitable, Callable
from socket import AF_UNIX, gethostname
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from stirwatch.settings.root import Settings
from stirwatch.settings.web import is_loopback

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors "
_SAFETY_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Server": "stirwatch",
}


def refusing_foreigners(settings: Callable[[], Settings]) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # A foreign name that resolves to us (DNS rebinding) would make its site our own origin.
        if not _is_our_host(request, settings().web.names()):
            raise web.HTTPForbidden(
                text="Unknown host name. If it is this camera's, add it to web.allowed_hosts."
            )
        # Other sites may show pictures and clips, as dashboards do, and nothing more.
        is_showing = request.method in ("GET", "HEAD") and not is_script_route(request)
        if not is_showing and _is_cross_site(request):
            raise web.HTTPForbidden(text="Other sites may not ask for this.")
        return await handler(request)

    return guard


def adding_safety_headers(
    settings: Callable[[], Settings],
) -> Callable[[web.Request, web.StreamResponse], Awaitable[None]]:
    async def add(request: web.Request, response: web.StreamResponse) -> None:
        headers, framers = response.headers, " ".join(settings().web.framed_by) or "'none'"
        headers.update(_SAFETY_HEADERS)
        headers.setdefault("Content-Security-Policy", _POLICY + framers)
        # Footage that a browser had stored would outlive the login, and its own deletion.
        headers["Cache-Control"] = "no-cache" if request.path.startswith("/static/") else "no-store"

    return add


def is_script_route(request: web.Request) -> bool:
    return request.path.startswith(("/api/", "/cameras/"))


def is_from_neighbour(request: web.Request) -> bool:
    """Only the daemon's own user can open its Unix socket."""
    return getattr(request.get_extra_info("socket"), "family", None) == AF_UNIX


def address_of(request: web.Request, end: str) -> str:
    """`end` is peername or sockname. A dual-stack socket's IPv4 addresses lose their disguise."""
    host: str = (request.get_extra_info(end) or ("",))[0]
    return host.removeprefix("::ffff:")


def _is_our_host(request: web.Request, allowed: tuple[str, ...]) -> bool:
    try:
        name = (urlsplit(f"//{request.headers.get('Host', '')}").hostname or "").removesuffix(".")
    except ValueError:
        return False
    machine = gethostname()
    ours = (address_of(request, "sockname"), machine, f"{machine}.local", *allowed)
    return is_loopback(name) or name in (each.lower().removesuffix(".") for each in ours)


def _is_cross_site(request: web.Request) -> bool:
    """Browsers send one of these headers with every write; other programs, neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")
