"""A network camera's address, split into what may be shown and what may not."""

import re
from urllib.parse import quote, unquote, urlsplit

USUAL_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
# FFmpeg cuts a longer login short, counting its escapes, so no more is escaped than has to be.
_MAX_RTSP_LOGIN_BYTES = 127
_MUST_ESCAPE = r"[%/?#\x00-\x20\x7f]"


class CameraUrl:
    """Prints as scheme, host and port alone: cameras take passwords in the path and query too.

    Raises ValueError, with a message that quotes nothing of the address.
    """

    def __init__(self, text: str, username: str | None = None, password: str | None = None) -> None:
        scheme, _, rest = text.strip().partition("://")
        self.scheme = scheme.lower()
        if self.scheme not in USUAL_PORTS:
            raise ValueError(f"must start with one of {', '.join(f'{s}://' for s in USUAL_PORTS)}")
        login, at, place = rest.rpartition("@")
        if re.match(r"[^:]*(:\d*)?[/?]|.*@.*[/?]", login):
            raise ValueError(
                "can be read in two ways: give the login as source.username and source.password, "
                "and write any @ after the host as %40"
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
        # People paste passwords as they are; one that is already escaped means what it says.
        typed_name, _, typed_password = map(unquote, login.partition(":"))
        self.username = typed_name if username is None else username
        self.password = typed_password if password is None else password
        self.without_login = f"{self.scheme}://{place}"
        self.secret = self.without_login
        if at or self.username or self.password:
            login = re.sub(
                _MUST_ESCAPE, lambda it: quote(it[0], ""), f"{self.username}:{self.password}"
            )
            if self.scheme.startswith("rtsp") and len(login.encode()) > _MAX_RTSP_LOGIN_BYTES:
                raise ValueError(
                    f"has a user and password of over {_MAX_RTSP_LOGIN_BYTES} bytes, the most for "
                    "RTSP; each of % / ? # and the space counts as three"
                )
            self.secret = f"{self.scheme}://{login}@{place}"
        self.host, self.port = str(parts.hostname), parts.port or USUAL_PORTS[self.scheme]
        self.is_encrypted = self.scheme in ("rtsps", "https")
        self._shown = f"{self.scheme}://{parts.netloc}"

    def __repr__(self) -> str:
        return self._shown
