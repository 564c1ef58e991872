"""A daemon with a short scene to look at, and plain HTTP to its page."""

import base64
import http.client
import json
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.support.videos import walker_frames, write_video

LEFT = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
RIGHT = [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]
SKY = [[0, 0], [1, 0], [1, 0.2], [0, 0.2]]


def scene(folder, walks=((3.0, 5.5),), duration_s=8, size=(320, 240)):
    """Settings for a looping video in which someone crosses LEFT and RIGHT, and never SKY."""
    video = write_video(folder / "scene.mp4", walker_frames(duration_s, walks, size))
    return {
        "source": {"type": "file", "path": video, "loop": True},
        "events": {"quiet_gap": "1s", "linger": "1s"},
        "recording": {"pre_roll": "1s", "post_roll": "1s"},
    }


def zones(**named):
    return {"detection": {"zones": {name: {"points": points} for name, points in named.items()}}}


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class Site:
    def __init__(self, daemon):
        daemon.wait_until_watching()
        self.daemon = daemon
        self.url = daemon.status()["web_url"]
        self.address = urlsplit(self.url).hostname, urlsplit(self.url).port

    def open(self, path, body=None, headers=None, password=None, method=None):
        """The response, unread. A body makes it a POST."""
        headers = {"Connection": "close", **(headers or {})}
        if password:
            headers["Authorization"] = b"Basic " + base64.b64encode(f"me:{password}".encode())
        if isinstance(body, dict):
            body = json.dumps(body)
        connection = http.client.HTTPConnection(*self.address, timeout=60)
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
        return connection.getresponse()

    def fetch(self, path, body=None, headers=None, password=None, method=None):
        with self.open(path, body, headers, password, method) as response:
            return Reply(response.status, response.headers, response.read())
