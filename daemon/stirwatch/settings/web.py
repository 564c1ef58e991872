import ipaddress
import re
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import field

from stirwatch.settings.base import Section, SettingError, about
from stirwatch.settings.detection import Name
from stirwatch.settings.passwords import is_password_hash

_SET_ONE = "set one with `stirwatch password`"
_SITE = r"https?://([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\])(:\d{1,5})?"
_PAGE = _SITE + r"(/[A-Za-z0-9_.~%/-]*)?"


class OtherCamera(Section):
    """A camera on another board."""

    url: Annotated[str, about("The address of its page, such as http://garage.local:8642/.")]
    password: Annotated[str | None, about("The password of its page.")] = None

    def __post_init__(self) -> None:
        _check_page("url", self.url)


class WebSettings(Section):
    """The web page, its API and the metrics."""

    enabled: Annotated[bool, about("Serve the page.")] = True
    host: Annotated[
        str,
        about(
            "The address to listen on; 0.0.0.0 is all of them. Beyond loopback it needs a password."
        ),
    ] = "127.0.0.1"
    port: Annotated[int, about("The port to listen on; 0 picks a free one.", ge=0, le=65535)] = 8642
    password_hash: Annotated[str | None, about("Written by `stirwatch password`.")] = None
    allowed_hosts: Annotated[
        tuple[str, ...],
        about(
            "Names by which browsers reach the page, besides this machine's own name and address."
        ),
    ] = ()
    max_viewers: Annotated[int, about("Live streams open at once.", ge=1, le=32)] = 8
    public_url: Annotated[
        str | None,
        about(
            "The page's address in links, such as those in notifications.",
            default="the address that it listens on",
        ),
    ] = None
    edit_settings: Annotated[
        bool, about("Let the page change areas, detection, recording, schedule and orientation.")
    ] = True
    neighbours: Annotated[
        bool, about("Show this board's other cameras on this page, and this camera on theirs.")
    ] = True
    cameras: Annotated[
        dict[Name, OtherCamera],
        about("Cameras on other boards to show on this page, by name.", max_length=32),
    ] = field(default_factory=dict)
    framed_by: Annotated[
        tuple[str, ...],
        about("Sites that may show the page in a frame, such as http://homeassistant.local:8123."),
    ] = ()

    def __post_init__(self) -> None:
        if self.host != "localhost" and _address(self.host) is None:
            raise SettingError("host", f"{self.host!r} is not an IP address such as 0.0.0.0")
        if self.password_hash is not None and not is_password_hash(self.password_hash):
            raise SettingError("password_hash", f"this is not a password's hash; {_SET_ONE}")
        for name in self.allowed_hosts:
            if _address(name) is None and (not name or set(name) & set(":/* ")):
                raise SettingError("allowed_hosts", f"{name!r} must be a bare name, like cam.lan")
        if self.public_url is not None:
            _check_page("public_url", self.public_url)
        for index, site in enumerate(self.framed_by):
            if not re.fullmatch(f"{_SITE}/?", site):
                raise SettingError(
                    f"framed_by.{index}", "must be a site with no path, like https://home.lan:8123"
                )
        if self.enabled and self.password_hash is None:
            if not is_loopback(self.host):
                raise SettingError(
                    "host", f"listening beyond loopback needs a password; {_SET_ONE}"
                )
            if self.allowed_hosts:
                raise SettingError("allowed_hosts", f"other names need a password; {_SET_ONE}")

    def names(self) -> tuple[str, ...]:
        """Those that the owner has given for reaching the page."""
        return (*self.allowed_hosts, *filter(None, [urlsplit(self.public_url or "").hostname]))


def event_link(page_url: str, event: int) -> str:
    return f"{page_url.removesuffix('/')}/#/event/{event}"


def _check_page(key: str, url: str) -> None:
    # The address isn't quoted back: it may hold a password.
    if not re.fullmatch(_PAGE, url):
        raise SettingError(
            key, "must be like http://camera.local:8642/, with no user, password, ? or #"
        )


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" if address is None else address.is_loopback


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
