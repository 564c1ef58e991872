"""A V4L2 camera, read through FFmpeg as YUYV or MJPEG."""

import errno
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from stirwatch.camera import devices
from stirwatch.camera.demuxing import Demuxer
from stirwatch.camera.link import CameraAwayError, Connection
from stirwatch.model.errors import SourceError
from stirwatch.settings.source import SourceSettings

DEFAULT_DEVICE = Path("/dev/video0")
# USB 2 carries no more than this uncompressed at a useful rate. Below it, YUYV saves decoding.
LARGEST_YUYV_PX = 640 * 480
FFMPEG_FORMATS = {"yuyv": "yuyv422", "mjpeg": "mjpeg"}


class UsbCamera:
    blocks_for_s = 5.0

    def __init__(self, source: SourceSettings) -> None:
        self._source = source
        self._device = source.path or DEFAULT_DEVICE
        self.name = f"the USB camera {self._device}"
        self.granted = ""

    def run(self, connection: Connection) -> None:
        try:
            with self._open() as container:
                codec = container.streams.video[0].codec_context
                self.granted = f"{codec.name} {codec.pix_fmt}"
                connection.pass_on(
                    Demuxer(connection.timeline()).read(container, _own_packets(container))
                )
        except av.FFmpegError as error:
            raise CameraAwayError(
                f"{self.name} failed ({error.strerror}): check its cable"
            ) from None

    def _open(self) -> InputContainer:
        width, height = self._source.size_px()
        options = {"video_size": f"{width}x{height}", "framerate": f"{self._source.fps:g}"}
        formats = ["yuyv", "mjpeg"] if width * height <= LARGEST_YUYV_PX else ["mjpeg", "yuyv"]
        if self._source.format != "auto":
            formats = [self._source.format]
        for name in formats:
            try:
                options["input_format"] = FFMPEG_FORMATS[name]
                return av.open(str(self._device), format="v4l2", options=options)
            except av.FFmpegError as error:
                if error.errno != errno.EINVAL:
                    raise self._explain(error) from None
        raise SourceError(
            f"{self.name} offers no {' or '.join(formats).upper()} video: see what it has with "
            f"`v4l2-ctl -d {self._device} --list-formats-ext`, and set source.format"
        )

    def _explain(self, error: av.FFmpegError) -> SourceError:
        if error.errno in (errno.EACCES, errno.EPERM):
            return devices.no_permission(self._device)
        if error.errno == errno.EBUSY:
            return devices.busy(self.name, [self._device])
        present = sorted(map(str, Path("/dev/v4l/by-id").glob("*-index0")))
        cure = f"set source.path to {' or '.join(present)}" if present else "plug one in"
        return SourceError(f"no camera at {self._device} ({error.strerror}): {cure}")


def _own_packets(container: InputContainer) -> Iterator[Any]:
    """FFmpeg lends out the driver's buffers, and unmaps them on closing even if a frame still
    points into one. Copies are safe to hand to another thread."""
    for lent in container.demux(container.streams.video[0]):
        if lent.size:
            packet: Any = av.Packet(lent.size)
            packet.update(lent)
            packet.stream, packet.time_base = lent.stream, lent.time_base
            packet.pts, packet.dts, packet.is_keyframe = lent.pts, lent.dts, True
            del lent
            yield packet
