"""JPEGs over HTTP: a stream of them, or one for each request.

Cameras get the multipart framing wrong in many ways, so it is ignored: pictures are found by their
own markers.
"""

import http.client
import ssl
import time
import urllib.error
import urllib.request as web
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from urllib.parse import quote

from stirwatch.camera.describing import Describer
from stirwatch.camera.link import OPENING_TIMEOUTS, Connection
from stirwatch.model.video import Packet, Stream
from stirwatch.settings.camera_url import CameraUrl
from stirwatch.settings.source import SourceSettings

MAX_PICTURE_BYTES = 32 * 10**6
_START, _END, _SCAN = b"\xff\xd8\xff", b"\xff\xd9", 0xDA
_READ_BYTES = 120_000
_SNIFFED_BYTES = 512
_FAILURES = OSError, http.client.HTTPException, ValueError


class HttpError(Exception):
    """Its text quotes nothing of the address."""

    def __init__(self, error: Exception) -> None:
        self.status = error.code if isinstance(error, urllib.error.HTTPError) else None
        reason = getattr(error, "reason", error)
        plain = "no answer in time" if isinstance(reason, TimeoutError) else "no proper answer"
        super().__init__(
            f"status {self.status}" if self.status else getattr(reason, "strerror", None) or plain
        )


def read_jpegs(
    url: CameraUrl, source: SourceSettings, connection: Connection, is_sub: bool
) -> bool:
    """Until the stream ends or the connection is closed. False if the address has other video."""
    describer, timeline = Describer(Stream("mjpeg", 0, 0, is_sub=is_sub)), connection.timeline()
    address = quote(url.without_login, safe="".join(map(chr, range(33, 127))).replace("#", ""))
    opener, is_polled = None, False
    while not connection.closing.is_set():
        asked_s, count = time.monotonic(), 0
        try:
            opener = opener or _opener(url, source)
            with opener.open(address, timeout=OPENING_TIMEOUTS * source.timeout_s) as reply:
                first = reply.read(_SNIFFED_BYTES)
                kind = reply.headers.get_content_type()
                if not (kind.startswith("multipart/") or "jpeg" in kind or _START in first):
                    return False
                for jpeg in split_jpegs(
                    chain([first], iter(partial(reply.read1, _READ_BYTES), b""))
                ):
                    if connection.closing.is_set():
                        break
                    count += 1
                    connection.note_data()
                    if taken := describer.take(jpeg, True):
                        for (stream, data), time_s, number in timeline.add(taken, None, True):
                            connection.put(Packet(stream, number, time_s, True, data))
        except _FAILURES as error:
            if not is_polled:  # one lost request of many is left to the link's patience
                raise HttpError(error) from None
        is_polled = is_polled or count == 1
        if not is_polled:
            break
        connection.closing.wait(asked_s + 1 / source.fps - time.monotonic())
    return True


def split_jpegs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each whole picture, as soon as its last byte has come."""
    data, searched = bytearray(), 0
    for chunk in chunks:
        data += chunk
        while (start := data.find(_START)) >= 0:
            del data[:start]
            scan_at = _scan_in(data)
            if scan_at is None:
                break
            if scan_at == 0:
                del data[:2]
                continue
            end = data.find(_END, max(scan_at, searched))
            if end < 0:
                searched = len(data) - 1
                break
            yield bytes(memoryview(data)[: end + 2])
            del data[: end + 2]
            searched = 0
        else:
            del data[: 1 - len(_START)]
        if len(data) > MAX_PICTURE_BYTES:
            data, searched = bytearray(), 0


def _scan_in(data: bytearray) -> int | None:
    """Past the headers, which may hold a thumbnail. None if they go on; 0 if they are no JPEG's."""
    position = 2
    while position + 4 <= len(data):
        if data[position] != 0xFF:
            return 0
        if data[position + 1] == _SCAN:
            return position
        is_padding = data[position + 1] == 0xFF
        position += 1 if is_padding else 2 + (data[position + 2] << 8 | data[position + 3])
    return None


def _opener(url: CameraUrl, source: SourceSettings) -> web.OpenerDirector:
    logins = web.HTTPPasswordMgrWithDefaultRealm()
    logins.add_password(None, str(url), url.username, url.password)
    handlers = [
        web.HTTPHandler(),
        web.HTTPDigestAuthHandler(logins),
        web.HTTPBasicAuthHandler(logins),
        web.HTTPRedirectHandler(),
        web.HTTPErrorProcessor(),
        web.HTTPDefaultErrorHandler(),
        web.UnknownHandler(),
    ]
    if url.is_encrypted:
        context = ssl.create_default_context(cafile=source.ca_file)
        if not source.check_certificate:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        handlers.append(web.HTTPSHandler(context=context))
    opener = web.OpenerDirector()
    for handler in handlers:
        opener.add_handler(handler)
    return opener
