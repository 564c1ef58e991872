"""H.264 from the hardware encoder of a Pi 4 or older, which costs the CPU nothing."""

import logging
from collections.abc import Callable
from typing import Any, TypeAlias

from picamera2 import Picamera2, Platform, encoders
from picamera2.outputs import Output

from stirwatch.settings.source import SourceSettings

log = logging.getLogger(__name__)

LARGEST_SIDE_PX = 1920

Take: TypeAlias = Callable[[bytes, bool, float], None]  # data, keyframe, the sensor's time


class _Handover(Output):  # type: ignore[misc]
    def __init__(self, encoder: Any, take: Take) -> None:
        super().__init__()
        self._encoder, self._take = encoder, take

    def outputframe(
        self, data: bytes, keyframe: bool, timestamp_us: int, *_packet_and_audio: object
    ) -> None:
        self._take(bytes(data), keyframe, (self._encoder.firsttimestamp + timestamp_us) / 1e6)


def start_encoder(camera: Any, source: SourceSettings, take: Take) -> bool:
    """False where there is no such encoder: clips are then encoded in software, during events."""
    if Picamera2.platform != Platform.VC4:
        return False
    if max(camera.camera_configuration()["main"]["size"]) > LARGEST_SIDE_PX:
        log.warning("source.size is too large for the hardware encoder: clips will cost CPU")
        return False
    # A keyframe each second, with its own headers, so that a clip can start at any of them.
    fps = round(source.fps)
    encoder = encoders.H264Encoder(
        bitrate=round(source.bitrate * 1e6), iperiod=fps, framerate=fps, repeat=True
    )
    try:
        camera.start_encoder(encoder, _Handover(encoder, take), name="main")
    except OSError as error:
        log.warning("the hardware encoder can't be used (%s): clips will cost CPU", error)
        return False
    return True
