"""A network camera, read through FFmpeg: RTSP, or MJPEG over HTTP."""

import logging
import time
from collections.abc import Iterator

import av
from av.container import InputContainer
from msgspec.structs import replace

from stirwatch.camera.certificates import certificate_fault, tls_options
from stirwatch.camera.decoding import decode, open_input
from stirwatch.camera.feed import CameraAwayError, Feed
from stirwatch.camera.reconnecting import OPENING_TIMEOUTS
from stirwatch.model.errors import SourceError
from stirwatch.model.video import Frame
from stirwatch.settings.analysis import AnalysisSettings
from stirwatch.settings.camera_url import CameraUrl
from stirwatch.settings.source import SourceSettings

# These carry no timestamps; FFmpeg would make some up at 25 frames a second.
UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe")
STILL_FORMATS = ("image2", "jpeg_pipe")
BURST_S, MEASURE_S = 0.1, 0.4
NAME_LOOKUP_S = 60.0  # the one wait that FFmpeg can't cut short


class NetworkCamera:
    backlog = 8  # frames come in bursts after a hiccup

    def __init__(self, source: SourceSettings, analysis: AnalysisSettings) -> None:
        self._source = source
        self._analysis = analysis
        self._url = CameraUrl(source.url or "")
        self.name = f"the camera at {self._url}"
        self.granted = ""
        self.blocks_for_s = OPENING_TIMEOUTS * source.timeout_s + NAME_LOOKUP_S
        # Older PyAV passes on FFmpeg's log, which quotes the whole address.
        logging.getLogger("libav").setLevel(logging.CRITICAL + 1)

    def run(self, feed: Feed) -> None:
        timeout_s = self._source.timeout_s
        timeouts_s = (OPENING_TIMEOUTS * timeout_s, timeout_s)
        try:
            with open_input(
                self._url.secret, options=self._options(), timeout=timeouts_s
            ) as container:
                if not container.streams.video:
                    raise SourceError(f"{self.name} sends no video: check the path in source.url")
                if container.format.name in STILL_FORMATS and (container.size or 0) > 0:
                    raise SourceError(f"{self.name} sends one still picture: use its stream's URL")
                self.granted = container.streams.video[0].codec_context.name
                if container.format.name in UNTIMED_FORMATS:
                    frames = _with_measured_rate(decode(container, self._analysis, time.monotonic))
                else:
                    frames = decode(container, self._analysis, packets=_timed(container))
                for frame in frames:
                    if feed.closing.is_set():
                        return
                    feed.put(frame)
        except av.FFmpegError as error:
            # `from None`, and only strerror: the exception itself quotes the whole address.
            raise self._explain(error) from None

    def _options(self) -> dict[str, str]:
        options = {"analyzeduration": "1000000"}
        if self._url.scheme.startswith("rtsp"):
            options |= {"rtsp_transport": self._source.transport, "allowed_media_types": "video"}
        else:
            options |= {"fpsprobesize": "0"}
        return options | tls_options(self._url, self._source)

    def _explain(self, error: av.FFmpegError) -> SourceError:
        if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
            return SourceError(f"{self.name} refused the login: check the user and password")
        if isinstance(error, av.HTTPNotFoundError):
            return SourceError(f"{self.name} has no such stream: check the path in source.url")
        if not isinstance(error, av.ExitError) and (
            fault := certificate_fault(self._url, self._source)
        ):
            return SourceError(f"{self.name} {fault}")
        cause = "no answer in time" if isinstance(error, av.ExitError) else error.strerror
        return CameraAwayError(
            f"{self.name} can't be read ({cause}): check source.url, its power and its network"
        )


def _timed(container: InputContainer) -> "Iterator[av.Packet[av.VideoStream]]":
    """FFmpeg counts RTP time from the first packet, yet leaves that one without a timestamp."""
    for index, packet in enumerate(container.demux(container.streams.video[0])):
        if index == 0 and packet.pts is None and container.format.name == "rtsp":
            packet.pts = packet.dts = 0
        yield packet


def _with_measured_rate(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Spends the first half second counting, apart from the burst that opening has buffered."""
    times_s: list[float] = []
    for frame in frames:
        if frame.offset_s >= BURST_S:
            times_s.append(frame.offset_s)
            if times_s[-1] - times_s[0] >= MEASURE_S:
                break
    else:
        return
    fps = round((len(times_s) - 1) / (times_s[-1] - times_s[0]), 1)
    for frame in frames:
        yield replace(frame, stream=replace(frame.stream, fps=fps))
