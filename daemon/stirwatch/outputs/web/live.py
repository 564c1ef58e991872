"""Pictures of the present: snapshots, MJPEG, and the page's stream of frames with overlays."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from aiohttp import web

from stirwatch.model.arming import Arming
from stirwatch.model.observation import Analysis
from stirwatch.model.signals import Signal
from stirwatch.model.video import Picture
from stirwatch.outputs.web.overlay import live_event
from stirwatch.outputs.web.replies import send
from stirwatch.outputs.web.tap import Render, Tap
from stirwatch.pictures.export import Exporter
from stirwatch.settings.root import Settings

_FRAME_WAIT_S = 5.0
_STREAM_QUALITY = 75
_SEND_BUFFER_BYTES = 128 * 1024  # the kernel's megabytes would put a slow link far behind


class Live:
    def __init__(
        self, settings: Callable[[], Settings], watched: Signal[Analysis], arming: Arming
    ) -> None:
        self._settings, self._watched, self._arming = settings, watched, arming
        self._viewers = 0
        self._renderer = ThreadPoolExecutor(1, "live-view")

    def routes(self) -> list[web.RouteDef]:
        multipart = "multipart/x-mixed-replace; boundary=frame"
        return [
            self._route("/snapshot.jpg", self._still, self._snapshot),
            self._route("/background.jpg", self._still, lambda now: self._jpeg(now.background())),
            self._route("/api/preview.jpg", self._still, self._preview),
            self._route("/stream.mjpg", partial(self._stream, multipart), self._mjpeg_part),
            self._route("/api/live", partial(self._stream, "text/event-stream"), self._live_event),
        ]

    def _route(
        self,
        path: str,
        answer: Callable[[Tap, web.Request], Awaitable[web.StreamResponse]],
        take: Callable[[Analysis], Render],
    ) -> web.RouteDef:
        return web.get(path, partial(answer, Tap(self._watched, take, self._renderer)))

    def _jpeg(self, picture: Picture, quality: int = 85) -> Render:
        exporter = Exporter.of(self._settings())
        return partial(exporter.jpeg, picture, quality=quality)

    def _snapshot(self, analysis: Analysis) -> Render:
        exporter, frame = Exporter.of(self._settings()), analysis.frame
        return lambda: exporter.jpeg(frame.full())  # which may decode a whole group of pictures

    def _preview(self, analysis: Analysis) -> Render:
        return self._jpeg(analysis.picture, _STREAM_QUALITY)

    def _mjpeg_part(self, analysis: Analysis) -> Render:
        encode = self._preview(analysis)

        def render() -> bytes:
            jpeg = encode()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            return head + jpeg + b"\r\n"

        return render

    def _live_event(self, analysis: Analysis) -> Render:
        encode = self._preview(analysis)
        settings, armed = self._settings(), self._arming.armed
        observation, event = analysis.observation, analysis.event
        return lambda: live_event(encode(), observation, event, armed, settings)

    async def _still(self, tap: Tap, _request: web.Request) -> web.StreamResponse:
        try:
            jpeg = await asyncio.wait_for(tap.next(), _FRAME_WAIT_S)
        except TimeoutError:
            raise web.HTTPServiceUnavailable(text="No picture from the camera.") from None
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _stream(self, kind: str, tap: Tap, request: web.Request) -> web.StreamResponse:
        if self._viewers >= self._settings().web.max_viewers:
            raise web.HTTPServiceUnavailable(text="Too many viewers; see web.max_viewers.")
        # The second header keeps nginx from holding frames back.
        response = web.StreamResponse(headers={"Content-Type": kind, "X-Accel-Buffering": "no"})
        if request.method == "HEAD" or (transport := request.transport) is None:
            return response
        connection = transport.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)

        async def frames() -> AsyncIterator[bytes]:
            while True:
                yield await tap.next()

        self._viewers += 1
        try:
            return await send(request, response, frames())
        finally:
            self._viewers -= 1
