import ipaddress
from typing import Annotated

from stirwatch.settings.base import Section, SettingError, about
from stirwatch.settings.passwords import is_password_hash

_SET_ONE = "set one with `stirwatch password`"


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

    def __post_init__(self) -> None:
        if self.host != "localhost" and _address(self.host) is None:
            raise SettingError("host", f"{self.host!r} is not an IP address such as 0.0.0.0")
        if self.password_hash is not None and not is_password_hash(self.password_hash):
            raise SettingError("password_hash", f"this is not a password's hash; {_SET_ONE}")
        for name in self.allowed_hosts:
            if _address(name) is None and (not name or set(name) & set(":/* ")):
                raise SettingError("allowed_hosts", f"{name!r} must be a bare name, like cam.lan")
        if self.enabled and self.password_hash is None:
            if not is_loopback(self.host):
                raise SettingError(
                    "host", f"listening beyond loopback needs a password; {_SET_ONE}"
                )
            if self.allowed_hosts:
                raise SettingError("allowed_hosts", f"other names need a password; {_SET_ONE}")


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" if address is None else address.is_loopback


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
