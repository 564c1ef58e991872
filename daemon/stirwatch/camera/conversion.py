"""PyAV frames of any size, format, range and rotation, as upright limited-range pictures."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import av
import av.filter
import numpy as np
from av.video.plane import VideoPlane

from stirwatch.model.errors import SourceError
from stirwatch.model.video import Frame, Packet, Picture, Plane, Stream
from stirwatch.settings.analysis import AnalysisSettings

MAX_SIDE_PX = 8192
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
_REC709_MATRIX, _UNNAMED_MATRIX = 1, 2  # AVCOL_SPC_BT709 and _UNSPECIFIED
# By quarter turns anticlockwise. Not vflip, which leaves rows that run backwards in memory.
_TURNS = ((), ("cclock",), ("clock", "clock"), ("clock",))


class Converter:
    """For frames shaped like the first. Frames that need no conversion are not copied."""

    def __init__(
        self,
        first: av.VideoFrame,
        fps: float,
        analysis: AnalysisSettings,
        h264_extradata: bytes | None = None,
    ) -> None:
        """`h264_extradata` is given if the codec's packets could go into a clip as they are."""
        if min(first.width, first.height) < 2 or max(first.width, first.height) > MAX_SIDE_PX:
            raise SourceError(
                f"pictures of {first.width}x{first.height} are outside the limits "
                f"of 2 to {MAX_SIDE_PX} pixels a side"
            )
        self._shape = _shape(first)
        self._quarter_turns = round(getattr(first, "rotation", 0) / 90) % 4
        self._graphs: dict[tuple[int, int, str], av.filter.Graph] = {}
        width, height = first.width // 2 * 2, first.height // 2 * 2
        if self._quarter_turns % 2:
            width, height = height, width
        has_packets = (
            h264_extradata is not None
            and first.format.name in ("yuv420p", "yuvj420p")
            and not self._quarter_turns
            and not first.interlaced_frame
        )
        self.stream = Stream(
            width,
            height,
            fps,
            *analysis.size_for(width, height),
            has_packets,
            h264_extradata or b"",
            is_rec709=_is_rec709(first),
        )
        is_422 = first.format.name in ("yuyv422", "uyvy422", "yuv422p", "yuvj422p")
        is_native = (self.stream.analysis_width, self.stream.analysis_height) == (width, height)
        self._analysis_format = "yuyv422" if is_422 and is_native else "yuv420p"

    def fits(self, decoded: av.VideoFrame) -> bool:
        return _shape(decoded) == self._shape

    def frame(
        self, decoded: av.VideoFrame, offset_s: float, packets: Sequence[Packet] = ()
    ) -> Frame:
        stream = self.stream
        analysis_size = stream.analysis_width, stream.analysis_height
        return Frame(
            stream,
            offset_s,
            partial(self._picture, decoded, stream.width, stream.height, "yuv420p"),
            partial(self._picture, decoded, *analysis_size, self._analysis_format),
            packets,
        )

    def _picture(self, decoded: av.VideoFrame, width: int, height: int, pixels: str) -> Picture:
        if self._quarter_turns or self._shape != (width, height, pixels, False):
            wanted = width, height, pixels
            if wanted not in self._graphs:
                self._graphs[wanted] = self._graph(*wanted)
            self._graphs[wanted].push(decoded)
            converted = self._graphs[wanted].pull()
            assert isinstance(converted, av.VideoFrame)
            decoded = converted
        if pixels == "yuyv422":
            return Picture("yuyv", (_view(decoded.planes[0], (height, width, 2), 2, 1),))
        (y, u, v), half = decoded.planes, (height // 2, width // 2)
        return Picture("i420", (_view(y, (height, width), 1), _view(u, half, 1), _view(v, half, 1)))

    def _graph(self, width: int, height: int, pixels: str) -> av.filter.Graph:
        in_width, in_height, in_pixels, is_full_range = self._shape
        if self._quarter_turns % 2:
            width, height = height, width
        scale = f"{width}:{height}:flags=area:out_range=tv:threads=1"
        steps = [
            ("crop", f"{in_width // 2 * 2}:{in_height // 2 * 2}:0:0"),
            ("scale", scale + ":in_range=pc" * is_full_range),
            ("format", "yuv420p" if self._quarter_turns else pixels),
            *(("transpose", turn) for turn in _TURNS[self._quarter_turns]),
            ("format", pixels),
            ("buffersink", ""),
        ]
        graph = av.filter.Graph()
        last = graph.add_buffer(
            width=in_width,
            height=in_height,
            format=av.VideoFormat(in_pixels),
            time_base=Fraction(1, 1000),
        )
        for name, arguments in steps:
            step = graph.add(name, arguments or None)
            last.link_to(step)
            last = step
        graph.configure()
        return graph


def _is_rec709(decoded: av.VideoFrame) -> bool:
    """HD video that doesn't name its matrix is taken as players take it."""
    if decoded.colorspace == _UNNAMED_MATRIX:
        return decoded.format.name == "yuv420p" and min(decoded.width, decoded.height) >= 720
    return bool(decoded.colorspace == _REC709_MATRIX)


def _shape(decoded: av.VideoFrame) -> tuple[int, int, str, bool]:
    is_full_range = getattr(decoded, "color_range", 0) == _FULL_RANGE
    return decoded.width, decoded.height, decoded.format.name, is_full_range


def _view(plane: VideoPlane, shape: tuple[int, ...], *steps: int) -> Plane:
    return np.ndarray(shape, np.uint8, memoryview(plane), 0, (plane.line_size, *steps))
