"""A network camera's address, split into what may be shown and what may not."""

import re
from urllib.parse import quote, urlsplit

USUAL_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}


class CameraUrl:
    """Prints as scheme, host and port alone: cameras take passwords in the path and query too.

    Raises ValueError, with a message that quotes nothing of the address.
    """

    def __init__(self, text: str) -> None:
        scheme, _, rest = text.strip().partition("://")
        self.scheme = scheme.lower()
        if self.scheme not in USUAL_PORTS:
            raise ValueError(f"must start with one of {', '.join(f'{s}://' for s in USUAL_PORTS)}")
        login, at, place = rest.rpartition("@")
        if re.match(r"[^:]*(:\d*)?[/?#]|.*@.*[/?#]", login):
            raise ValueError(
                "can be read in two ways: write / ? # in a password as %2F %3F %23, "
                "and any @ after the host as %40"
            )
        try:
            parts = urlsplit(f"//{place}")
            usable = parts.hostname and parts.port != 0 and not re.search(r"\s", place)
        except ValueError:
            usable = False
        if not usable:
            raise ValueError(
                "needs a host, a numeric port if any, and no spaces after the password"
            )
        # People paste passwords as they are; one that is already escaped stays as it is.
        self.secret = f"{self.scheme}://{quote(login, safe='%:')}{at}{place}"
        self.host, self.port = str(parts.hostname), parts.port or USUAL_PORTS[self.scheme]
        self.is_encrypted = self.scheme in ("rtsps", "https")
        self._shown = f"{self.scheme}://{parts.netloc}"

    def __repr__(self) -> str:
        return self._shown
