"""Runs a Pi camera: a recording stream, and a smaller one for analysis.

Frames are handed over from picamera2's callback. Its `capture_request` would wait for ever on a
stalled camera, or on a lock that a stalled encoder holds, and leaks a buffer at each timeout.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from stirwatch.camera.feed import Feed
from stirwatch.camera.picamera.buffers import Buffers, picture_in
from stirwatch.camera.picamera.configuring import configure
from stirwatch.camera.picamera.opening import import_picamera2, open_camera
from stirwatch.model.errors import SourceError
from stirwatch.model.video import Frame, Packet, Picture, Stream
from stirwatch.settings.analysis import AnalysisSettings
from stirwatch.settings.source import SourceSettings


class PiCamera:
    backlog = 2  # of six buffers; the pipeline, the encoder and the sensor need the rest
    blocks_for_s = 2.0

    def __init__(
        self,
        source: SourceSettings,
        analysis: AnalysisSettings,
        stamp: Callable[[Picture], None],
        *,
        use_encoder: bool,
    ) -> None:
        """`stamp` draws on each full picture before the hardware encoder sees it."""
        self._source = source
        self._analysis = analysis
        self._use_encoder = use_encoder
        self._stamp = stamp
        self._picamera2 = import_picamera2()
        self.name = f"Pi camera {source.number}"
        self.granted = ""

    def run(self, feed: Feed) -> None:
        try:
            with open_camera(self._picamera2, self._source.number) as camera:
                try:
                    self._start(camera, feed)
                    feed.closing.wait()
                finally:
                    camera.stop_recording()
        except (RuntimeError, OSError) as error:
            raise SourceError(
                f"{self.name} failed ({error.__cause__ or error}): try `rpicam-hello`, "
                "and a smaller source.size if memory ran out"
            ) from error

    def _start(self, camera: Any, feed: Feed) -> None:
        from stirwatch.camera.picamera.encoder import start_encoder

        granted = configure(camera, self._source, self._analysis)
        main, lores = granted["main"], granted["lores"]
        packets = start_encoder(camera, self._source) if self._use_encoder else None
        self.granted = (
            f"{camera.camera_properties.get('Model')}, {main['format']}, "
            f"analysis {lores['format']} with stride {lores['stride']}"
        )
        (width, height), (analysis_width, analysis_height) = main["size"], lores["size"]
        stream = Stream(
            width,
            height,
            self._source.fps,
            analysis_width,
            analysis_height,
            has_packets=packets is not None,
            stamped=packets is not None,
            is_rec709=str(granted["colour_space"]) == "Rec709",
            is_borrowed=True,
        )
        buffers = Buffers(granted)

        def on_request(request: Any) -> None:
            try:
                if packets:
                    with self._picamera2.MappedArray(request, "main", reshape=False) as mapped:
                        self._stamp(picture_in(np.asarray(mapped.array), main))
                frame = _frame(request, stream, buffers, packets.take() if packets else [])
                request.acquire()
                feed.put(frame, request.release)
            except Exception as error:
                # It would kill picamera2's thread, after which closing hangs.
                feed.fail(error)

        camera.pre_callback = on_request
        camera.start()


def _frame(request: Any, stream: Stream, buffers: Buffers, packets: list[Packet]) -> Frame:
    metadata = request.get_metadata()
    gain = metadata.get("AnalogueGain", 1.0) * metadata.get("DigitalGain", 1.0)
    return Frame(
        stream,
        offset_s=metadata["SensorTimestamp"] // 1000 / 1e6,
        full=partial(buffers.picture, request, "main"),
        analysis=partial(buffers.picture, request, "lores"),
        packets=packets,
        exposure=metadata.get("ExposureTime", 0) * gain or None,
    )
