"""Decoded frames of any size, format, range and orientation, as upright limited-range pictures."""

import threading
from fractions import Fraction

import av
import av.filter
import numpy as np
from av.video.plane import VideoPlane

from stirwatch.model.orientation import UPRIGHT, Orientation
from stirwatch.model.video import Picture, Plane, Stream

_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
_PACKED = {"yuyv422": "yuyv", "uyvy422": "uyvy"}
# By quarter turns clockwise. Not vflip, which leaves rows that run backwards in memory.
_TURNS = ((), ("clock",), ("clock", "clock"), ("cclock",))


class Converter:
    """Makes pictures of one size, on any thread. A frame that is already right is not copied."""

    def __init__(
        self, stream: Stream, turn: Orientation, size: tuple[int, int], *, keeps_422: bool = False
    ) -> None:
        """With `keeps_422`, a 4:2:2 frame of the right size stays 4:2:2. All else becomes i420."""
        self.size = size
        self._orientation, self._keeps_422 = stream.orientation.then(turn), keeps_422
        self._is_rec709, self._turn = stream.is_rec709, turn
        self._lock = threading.Lock()  # a filter graph is for one thread at a time
        self._shape: tuple[int, int, str, bool] | None = None
        self._pixels = ""
        self._graph: av.filter.Graph | None = None

    def __call__(self, frame: av.VideoFrame) -> Picture:
        shape = frame.width, frame.height, frame.format.name, frame.color_range == _FULL_RANGE
        with self._lock:
            if shape != self._shape:
                self._prepare(*shape)
                self._shape = shape
            pixels = self._pixels
            if self._graph:
                self._graph.push(frame)
                converted = self._graph.pull()
                assert isinstance(converted, av.VideoFrame)
                frame = converted
        return picture_of(frame, pixels, self._is_rec709, self._turn)

    def _prepare(self, width: int, height: int, pixels: str, is_full_range: bool) -> None:
        is_in_place = (width, height) == self.size and self._orientation == UPRIGHT
        self._pixels, self._graph = "yuv420p", None
        if self._keeps_422 and is_in_place and pixels in (*_PACKED, "yuv422p", "yuvj422p"):
            self._pixels = pixels if pixels in _PACKED else "yuyv422"
        if is_in_place and pixels == self._pixels and not is_full_range:
            return
        size = self._orientation.size_of(*self.size)
        scale = "{}:{}:flags={}:out_range=tv:threads=1".format(
            *size, "fast_bilinear" if size == (width, height) else "area"
        )
        steps = [
            *[("crop", f"{width // 2 * 2}:{height // 2 * 2}:0:0")] * (width % 2 or height % 2),
            ("scale", scale + ":in_range=pc" * is_full_range),
            ("format", self._pixels),
            *[("hflip", "")] * self._orientation.is_mirrored,
            *(("transpose", turn) for turn in _TURNS[self._orientation.quarter_turns]),
            ("buffersink", ""),
        ]
        graph = av.filter.Graph()
        last = graph.add_buffer(
            width=width, height=height, format=av.VideoFormat(pixels), time_base=Fraction(1, 1000)
        )
        for name, arguments in steps:
            step = graph.add(name, arguments or None)
            last.link_to(step)
            last = step
        graph.configure()
        self._graph = graph


def picture_of(
    frame: av.VideoFrame,
    pixels: str = "yuv420p",
    is_rec709: bool = False,
    turn: Orientation | None = None,
) -> Picture:
    """A view of the frame's own memory."""
    width, height = frame.width, frame.height
    if pixels == "yuv420p":
        (y, u, v), half = frame.planes, (height // 2, width // 2)
        planes = _view(y, (height, width), 1), _view(u, half, 1), _view(v, half, 1)
        return Picture("i420", planes, is_rec709, turn)
    pairs = _view(frame.planes[0], (height, width, 2), 2, 1)
    return Picture("yuyv" if pixels == "yuyv422" else "uyvy", (pairs,), is_rec709, turn)


def _view(plane: VideoPlane, shape: tuple[int, ...], *steps: int) -> Plane:
    return np.ndarray(shape, np.uint8, memoryview(plane), 0, (plane.line_size, *steps))
