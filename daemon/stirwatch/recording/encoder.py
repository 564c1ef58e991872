"""x264, set for the least CPU and memory: no look-ahead, so each frame's packet comes at once."""

import os
from fractions import Fraction

import av
from msgspec.structs import replace

from stirwatch.model.orientation import UPRIGHT, Orientation
from stirwatch.model.video import Packet, Picture, Stream
from stirwatch.pictures.conversion import picture_of
from stirwatch.pictures.planar import copy_pixels
from stirwatch.recording.mp4 import TICKS_A_SECOND, TIME_BASE

KEYFRAME_EVERY_S = 2.0
# So that a noisy night doesn't fill the card. Small or slow video needs more bits for each pixel,
# and is allowed the rate of 640x480 at 25 frames a second.
_MAX_BITS_A_PIXEL = 0.25
_PIXELS_A_THREAD = 1280 * 720


class Encoder:
    def __init__(self, source: Stream, fps: float, crf: int, turn: Orientation = UPRIGHT) -> None:
        """It takes pictures of `source` that are upright after that turn."""
        (width, height), orientation = source.turned_size(turn), source.orientation.then(turn)
        shape = 1 / source.pixel_shape if orientation.quarter_turns % 2 else source.pixel_shape
        self.stream = replace(
            source,
            codec="h264",
            width=width,
            height=height,
            orientation=UPRIGHT,
            pixel_shape=shape,
            is_playable=True,
        )
        max_rate = round(max(width * height, 640 * 480) * max(fps, 25) * _MAX_BITS_A_PIXEL)
        self._codec = codec = av.CodecContext.create("libx264", "w")
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base, codec.framerate = TIME_BASE, Fraction(fps).limit_denominator(1001)
        codec.sample_aspect_ratio = shape
        codec.gop_size = max(1, round(KEYFRAME_EVERY_S * fps))
        spare_cores = max(1, (os.cpu_count() or 1) - 1)
        codec.thread_count = min(spare_cores, -(-width * height // _PIXELS_A_THREAD))
        codec.options = {
            "preset": "ultrafast",
            "tune": "zerolatency",
            "crf": str(crf),
            "maxrate": str(max_rate),
            "bufsize": str(4 * max_rate),
            # The preset turns deblocking off. Without a matrix, players guess it from the size.
            "x264-params": "deblock=0,0:colorprim=bt709:transfer=bt709:colormatrix="
            + ("bt709" if source.is_rec709 else "smpte170m"),
        }
        self._frame = av.VideoFrame(width, height, "yuv420p")
        self._last_pts = self._number = -1
        self.canvas = picture_of(self._frame)

    def load(self, picture: Picture) -> None:
        """Copy a picture to the canvas, where it can be drawn on."""
        copy_pixels(picture, self.canvas)

    def encode(self, offset_s: float) -> Packet:
        self._frame.pts = self._last_pts = max(round(offset_s * TICKS_A_SECOND), self._last_pts + 1)
        self._number += 1
        (packet,) = self._codec.encode(self._frame)
        return Packet(self.stream, self._number, offset_s, packet.is_keyframe, bytes(packet))
