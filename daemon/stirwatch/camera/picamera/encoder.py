"""H.264 from the hardware encoder of a Pi 4 or older, which costs the CPU nothing."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from picamera2 import Picamera2, Platform, encoders
from picamera2.outputs import Output

log = logging.getLogger(__name__)

LARGEST_SIDE_PX = 1920
MOST_MACROBLOCKS = 8192  # of 16x16 pixels: 1920x1080 has 8160

Take: TypeAlias = Callable[[bytes, bool, float], None]  # data, keyframe, the sensor's time


class _Handover(Output):  # type: ignore[misc]
    def __init__(self, encoder: Any, take: Take) -> None:
        super().__init__()
        self._encoder, self._take = encoder, take

    def outputframe(
        self, data: bytes, keyframe: bool, timestamp_us: int, *_packet_and_audio: object
    ) -> None:
        self._take(bytes(data), keyframe, (self._encoder.firsttimestamp + timestamp_us) / 1e6)


def start_encoder(camera: Any, bitrate_mbit_s: float, fps: int, take: Take) -> bool:
    """False where there is no such encoder: clips are then encoded in software, during events."""
    if Picamera2.platform != Platform.VC4:
        return False
    size = camera.camera_configuration()["main"]["size"]
    macroblocks = math.prod(math.ceil(side / 16) for side in size)
    if max(size) > LARGEST_SIDE_PX or macroblocks > MOST_MACROBLOCKS:
        log.warning("source.size is too large for the hardware encoder: clips will cost CPU")
        return False
    # A keyframe each second, with its own headers, so that a clip can start at any of them.
    encoder = encoders.H264Encoder(
        bitrate=round(bitrate_mbit_s * 1e6), iperiod=fps, framerate=fps, repeat=True
    )
    try:
        camera.start_encoder(encoder, _Handover(encoder, take), name="main")
    except (OSError, RuntimeError) as error:  # the latter for a format that it doesn't take
        _abandon(encoder)
        log.warning("the hardware encoder can't be used (%s): clips will cost CPU", error)
        return False
    return True


def _abandon(encoder: Any) -> None:
    """picamera2 starts a polling thread before it sets the device up, and after a failure leaves it
    spinning. `stop` ends that thread first, and may then trip over what was never set up.
    """
    with suppress(OSError, RuntimeError, AttributeError):
        encoder.stop()
    if device := getattr(encoder, "vd", None):
        device.close()
