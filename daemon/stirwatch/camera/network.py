"""A network camera: RTSP, JPEGs over HTTP, or whatever else FFmpeg finds at an HTTP address."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import av
from av.container import InputContainer

from stirwatch.camera.certificates import certificate_fault, tls_options
from stirwatch.camera.demuxing import Demuxer, demux
from stirwatch.camera.link import OPENING_TIMEOUTS, CameraAwayError, Connection
from stirwatch.camera.rtp_times import aligned
from stirwatch.camera.timeline import LiveTimeline
from stirwatch.model.errors import SourceError
from stirwatch.settings.root import Settings

NAME_LOOKUP_S = 60.0  # the one wait that FFmpeg can't cut short
_FRESH_AFTER_WAITING_S = 0.005  # a packet that had to be waited for has none queued behind it


class NetworkCamera:
    def __init__(
        self, settings: Callable[[], Settings], key: str, spare_s: Callable[[], float]
    ) -> None:
        """`key` names its address. Nobody needs its next packets for `spare_s`."""
        self._settings, self._key, self._spare_s = settings, key, spare_s
        self._source = settings().source
        self._url = self._source.address(key)
        self._is_sub = key == "analysis_url"
        self.name = f"the camera at {self._url}"
        self.granted = ""
        self.blocks_for_s = OPENING_TIMEOUTS * self._source.timeout_s + NAME_LOOKUP_S

    def run(self, connection: Connection) -> None:
        # `from None`, and only the cause: the exceptions themselves quote the whole address.
        if self._url.scheme.startswith("http"):
            from stirwatch.camera.jpegs import HttpError, read_jpegs

            try:
                self.granted = "mjpeg"
                if read_jpegs(self._url, self._source, connection, self._is_sub):
                    return
            except HttpError as error:
                raise self._explain(error.status, str(error)) from None
        try:
            self._read(connection)
        except av.ExitError:
            raise self._explain(None, None) from None
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
            raise self._explain(401, None) from None
        except av.FFmpegError as error:
            raise self._explain(
                404 * isinstance(error, av.HTTPNotFoundError), error.strerror
            ) from None

    def _read(self, connection: Connection) -> None:
        timeout_s, with_sound = self._source.timeout_s, self._settings().recording.audio
        timeouts_s = OPENING_TIMEOUTS * timeout_s, OPENING_TIMEOUTS * timeout_s
        options = self._options(with_sound)
        with av.open(self._url.secret, "r", options=options, timeout=timeouts_s) as container:
            if not container.streams.video:
                raise SourceError(
                    f"{self.name} sends no video: check the path in source.{self._key}"
                )
            self.granted = container.streams.video[0].codec_context.name
            timeline = connection.timeline()
            demuxer = Demuxer(timeline, is_sub=self._is_sub, with_sound=with_sound)
            packets = self._packets(container, with_sound, connection, timeline)
            connection.pass_on(demuxer.read(container, packets))

    def _packets(
        self,
        container: InputContainer,
        with_sound: bool,
        connection: Connection,
        timeline: LiveTimeline,
    ) -> Iterator[Any]:
        video, packets = container.streams.video[0], demux(container, with_sound)
        if container.format.name == "rtsp":
            packets = aligned(packets, video)
        # Waking for each packet costs more than handling it, so they are left to gather in the
        # socket. Only TCP loses none meanwhile.
        may_rest, asked_s = self._source.transport == "tcp", time.monotonic()
        for packet in packets:
            if connection.closing.is_set():
                return
            if packet.stream is not video:
                yield packet
                continue
            connection.note_data()
            yield packet
            is_fresh = connection.data_at_s - asked_s > _FRESH_AFTER_WAITING_S
            if may_rest and is_fresh and timeline.is_steady and (rest_s := self._spare_s()) > 0:
                time.sleep(rest_s)
            asked_s = time.monotonic()

    def _options(self, with_sound: bool) -> dict[str, str]:
        options = {"analyzeduration": "1000000", "fpsprobesize": "0"}
        if self._url.scheme.startswith("rtsp"):
            # The server has named the codecs, and our own first keyframe tells the rest.
            options |= {
                "probesize": "32",
                "rtsp_transport": self._source.transport,
                "allowed_media_types": "video+audio" if with_sound else "video",
            }
        return options | tls_options(self._url, self._source)

    def _explain(self, status: int | None, cause: str | None) -> SourceError:
        if status in (401, 403):
            return SourceError(f"{self.name} refused the login: check the user and password")
        if status == 404:
            return SourceError(
                f"{self.name} has no such stream: check the path in source.{self._key}"
            )
        if cause and (fault := certificate_fault(self._url, self._source)):
            return SourceError(f"{self.name} {fault}")
        return CameraAwayError(
            f"{self.name} can't be read ({cause or 'no answer in time'}): "
            f"check source.{self._key}, its power and its network"
        )
