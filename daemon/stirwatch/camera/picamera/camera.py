"""Runs a Pi camera: a recording stream, and a smaller one for analysis.

Frames are handed over from picamera2's callback. Its `capture_request` would wait for ever on a
stalled camera, or on a lock that a stalled encoder holds, and leaks a buffer at each timeout.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from stirwatch.camera.link import Connection
from stirwatch.camera.picamera.buffers import Buffers, picture_in
from stirwatch.camera.picamera.configuring import Granted, configure
from stirwatch.camera.picamera.opening import import_picamera2, open_camera
from stirwatch.camera.timeline import Placed
from stirwatch.model.errors import SourceError
from stirwatch.model.orientation import UPRIGHT, Orientation, Polygons
from stirwatch.model.video import Packet, Stream
from stirwatch.pictures.export import Exporter
from stirwatch.settings.root import Settings


class PiCamera:
    blocks_for_s = 2.0

    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._picamera2 = import_picamera2()
        self.name = f"Pi camera {settings().source.number}"
        self.granted = ""

    def run(self, connection: Connection) -> None:
        try:
            with open_camera(self._picamera2, self._settings().source.number) as camera:
                try:
                    self._start(camera, connection)
                    connection.closing.wait()
                finally:
                    camera.stop_recording()
        except (RuntimeError, OSError) as error:
            raise SourceError(
                f"{self.name} failed ({error.__cause__ or error}): try `rpicam-hello`, "
                "and a smaller source.size if memory ran out"
            ) from error

    def _start(self, camera: Any, connection: Connection) -> None:
        from stirwatch.camera.picamera.encoder import start_encoder

        settings = self._settings()
        granted = configure(camera, settings.source, settings.analysis)
        streams = _Streams(granted, self._settings, connection)
        is_encoded = settings.recording.enabled and start_encoder(
            camera, settings.source.bitrate, round(granted.fps), streams.take_encoded
        )
        self.granted = granted.description

        def on_request(request: Any) -> None:
            try:
                if is_encoded:
                    with self._picamera2.MappedArray(request, "main", reshape=False) as mapped:
                        streams.stamp(np.asarray(mapped.array), _sensor_s(request.get_metadata()))
                streams.take_request(request, with_main=not is_encoded)
            except Exception as error:
                # It would kill picamera2's thread, after which closing hangs.
                connection.fail(error)

        camera.pre_callback = on_request
        camera.start()


class _Streams:
    """Puts the two streams on one timeline, from picamera2's thread and its encoder's."""

    def __init__(
        self, granted: Granted, settings: Callable[[], Settings], connection: Connection
    ) -> None:
        self._granted, self._settings, self._connection = granted, settings, connection
        self._buffers, self._timeline = Buffers(granted.streams), connection.timeline()
        self._lock = threading.Lock()
        source = settings().source
        # The sensor has flipped the picture, so that much is undone before the user's turn.
        flips = Orientation.of(0, source.hflip, source.vflip)
        width, height = granted.streams["main"]["size"]
        small_width, small_height = granted.streams["lores"]["size"]
        self._raw = Stream("raw", width, height, flips, is_rec709=granted.is_rec709)
        self._small = replace(self._raw, width=small_width, height=small_height, is_sub=True)
        self._encoded = replace(self._raw, codec="h264", is_playable=True)
        self._blanked: tuple[Polygons, float] = (), 0.0  # and since when, by the sensor's clock
        self._main_number, self._main_stamp_s = -1, 0.0

    def stamp(self, buffer: Any, stamp_s: float) -> None:
        """Draws on the full picture before the hardware encoder sees it."""
        settings = self._settings()
        exporter, turn = (
            Exporter.of(settings),
            self._raw.orientation.then(settings.source.orientation()),
        )
        hidden = turn.before(exporter.hidden)
        if hidden != self._blanked[0]:
            self._blanked = hidden, stamp_s
        caption = exporter.caption(time.time()) if turn == UPRIGHT else ""
        Exporter(hidden).paint(picture_in(buffer, self._granted.streams["main"]), caption)

    def take_request(self, request: Any, with_main: bool) -> None:
        metadata = request.get_metadata()
        gain = metadata.get("AnalogueGain", 1.0) * metadata.get("DigitalGain", 1.0)
        exposure, stamp_s = metadata.get("ExposureTime", 0) * gain or None, _sensor_s(metadata)
        small = Packet(self._small, 0, 0.0, True, self._buffers.copy(request, "lores"), exposure)
        main = (
            Packet(self._raw, 0, 0.0, True, self._buffers.copy(request, "main"))
            if with_main
            else None
        )
        with self._lock:
            self._put(self._timeline.add((main, small), stamp_s, True))

    def take_encoded(self, data: bytes, keyframe: bool, stamp_s: float) -> None:
        hidden, since_s = self._blanked
        if keyframe and hidden != self._encoded.blanked and stamp_s >= since_s - 1e-5:
            self._encoded = replace(self._encoded, blanked=hidden)
        # The sensor's rate is fixed, so a longer step is frames that the encoder never saw.
        steps = (stamp_s - self._main_stamp_s) * self._granted.fps if self._main_number >= 0 else 1
        self._main_number, self._main_stamp_s = self._main_number + max(1, round(steps)), stamp_s
        packet = Packet(self._encoded, self._main_number, 0.0, keyframe, data.rstrip(b"\0"))
        with self._lock:
            self._put(self._timeline.add_beside(packet, stamp_s))

    def _put(self, placed: list[Placed]) -> None:
        for item, time_s, number in placed:
            if isinstance(item, Packet):
                self._connection.put(replace(item, offset_s=time_s))
            else:
                for packet in filter(None, item):
                    self._connection.put(replace(packet, number=number, offset_s=time_s))


def _sensor_s(metadata: dict[str, Any]) -> float:
    return float(metadata["SensorTimestamp"] // 1000 / 1e6)
