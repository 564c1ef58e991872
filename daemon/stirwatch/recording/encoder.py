"""x264, set for the least CPU and memory: no look-ahead, so each frame's packet comes at once."""

import os
from fractions import Fraction

import av
import numpy as np

from stirwatch.frames import Packet, Picture
from stirwatch.recording.mp4 import TICKS_A_SECOND, TIME_BASE

KEYFRAME_EVERY_S = 2.0
_MAX_BITS_A_PIXEL = 0.25  # so that a noisy night doesn't fill the card
_PIXELS_A_THREAD = 1280 * 720


class Encoder:
    def __init__(self, width: int, height: int, fps: float, crf: int) -> None:
        max_rate = max(100_000, round(width * height * fps * _MAX_BITS_A_PIXEL))
        self._codec = codec = av.CodecContext.create("libx264", "w")
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base, codec.framerate = TIME_BASE, Fraction(fps).limit_denominator(1001)
        codec.gop_size = max(1, round(KEYFRAME_EVERY_S * fps))
        spare_cores = max(1, (os.cpu_count() or 1) - 1)
        codec.thread_count = min(spare_cores, -(-width * height // _PIXELS_A_THREAD))
        codec.options = {
            "preset": "ultrafast",
            "tune": "zerolatency",
            "crf": str(crf),
            "maxrate": str(max_rate),
            "bufsize": str(2 * max_rate),
        }
        self._frame = av.VideoFrame(width, height, "yuv420p")
        self._last_pts = -1
        self.canvas = Picture(
            "i420",
            tuple(
                np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[
                    :, : plane.width
                ]
                for plane in self._frame.planes
            ),
        )

    def load(self, picture: Picture) -> None:
        """Copy an i420 picture to the canvas, where it can be drawn on."""
        for target, plane in zip(self.canvas.planes, picture.planes, strict=True):
            target[:] = plane

    def encode(self, offset_s: float) -> Packet:
        """The canvas as Annex B, with parameter sets before each keyframe."""
        self._frame.pts = self._last_pts = max(round(offset_s * TICKS_A_SECOND), self._last_pts + 1)
        (packet,) = self._codec.encode(self._frame)
        return Packet(bytes(packet), offset_s, offset_s, packet.is_keyframe)
