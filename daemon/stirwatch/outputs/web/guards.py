"""Keeps other web sites, open in the user's browser, from using the camera."""

from collections.abc import Callable
from socket import gethostname
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from stirwatch.settings.root import Settings
from stirwatch.settings.web import is_loopback

_SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Server": "stirwatch",
}


def refusing_foreigners(settings: Callable[[], Settings]) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # A foreign name that resolves to us (DNS rebinding) would make its site our own origin.
        if not _is_our_host(request, settings().web.allowed_hosts):
            raise web.HTTPForbidden(
                text="Unknown host name. If it is this camera's, add it to web.allowed_hosts."
            )
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            raise web.HTTPForbidden(text="Requests from other sites may not change anything.")
        return await handler(request)

    return guard


async def add_safety_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_SAFETY_HEADERS)
    is_asset = request.path.startswith("/static/")
    response.headers.setdefault("Cache-Control", "no-cache" if is_asset else "no-store")


def address_of(request: web.Request, end: str) -> str:
    """`end` is peername or sockname. A dual-stack socket's IPv4 addresses lose their disguise."""
    host: str = request.get_extra_info(end, ("",))[0]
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
    """Browsers send one of these headers with every write. Other programs send neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")
