"""H.264 from the hardware encoder of a Pi 4 or older, which costs the CPU nothing."""

import logging
from collections import deque
from typing import Any

from picamera2 import Picamera2, Platform, encoders
from picamera2.outputs import Output

from stirwatch.model.video import Packet
from stirwatch.settings.source import SourceSettings

log = logging.getLogger(__name__)

LARGEST_SIDE_PX = 1920


class HardwarePackets(Output):  # type: ignore[misc]
    """Collects the encoder's output until the next frame takes it along."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self._encoder = encoder
        self._packets: deque[Packet] = deque()

    def outputframe(
        self, data: bytes, keyframe: bool, timestamp_us: int, *_packet_and_audio: object
    ) -> None:
        sensor_s = (self._encoder.firsttimestamp + timestamp_us) / 1e6
        self._packets.append(Packet(data, sensor_s, sensor_s, keyframe))

    def take(self) -> list[Packet]:
        return [self._packets.popleft() for _ in range(len(self._packets))]


def start_encoder(camera: Any, source: SourceSettings) -> HardwarePackets | None:
    """None where there is no such encoder: clips are then encoded in software, during events."""
    if Picamera2.platform != Platform.VC4:
        return None
    if max(camera.camera_configuration()["main"]["size"]) > LARGEST_SIDE_PX:
        log.warning("source.size is too large for the hardware encoder: clips will cost CPU")
        return None
    # A keyframe each second, with its own headers, so that a clip can start at any of them.
    fps = round(source.fps)
    encoder = encoders.H264Encoder(
        bitrate=round(source.bitrate * 1e6), iperiod=fps, framerate=fps, repeat=True
    )
    packets = HardwarePackets(encoder)
    try:
        camera.start_encoder(encoder, packets, name="main")
    except OSError as error:
        log.warning("the hardware encoder can't be used (%s): clips will cost CPU", error)
        return None
    return packets
