"""Makes frames for analysis out of packets, and decodes no more than somebody looks at."""

from collections.abc import Callable, Iterator
from functools import partial

import av
import numpy as np

from stirwatch.camera.stills import Stills
from stirwatch.model.orientation import Orientation
from stirwatch.model.video import Frame, Packet, Picture, Stream
from stirwatch.pictures.conversion import Converter
from stirwatch.pictures.decoding import Decoder
from stirwatch.settings.root import Settings

_JPEG_FACTORS = 2, 4, 8
_JPEGS = Stream("mjpeg", 0, 0)


class FrameMaker:
    """For one thread. The frames that it makes are for any."""

    def __init__(
        self, settings: Settings, main: Stills | None = None, *, all_cores: bool = False
    ) -> None:
        """`main` has the full pictures when the packets are a sub stream's."""
        self.size: tuple[int, int] | None = None  # of the analysis pictures
        self._analysis, self._turn = settings.analysis, settings.source.orientation()
        self._main, self._all_cores = main, all_cores
        self._stream: Stream | None = None
        self._decoder = Decoder("raw")
        self._failures_before = 0
        self._offset_s = 0.0  # of the last frame

    @property
    def failures(self) -> int:
        return self._failures_before + self._decoder.failures

    def frames(self, packet: Packet) -> Iterator[Frame]:
        stream = packet.stream
        if stream is not self._stream:
            if not packet.keyframe:
                return
            yield from self.finish()
            self._stream, self._failures_before = stream, self.failures
            self._decoder = Decoder(stream.codec, all_cores=self._all_cores)
            self._prepare_pictures(stream)
        if isinstance(packet.data, bytes) and stream.codec == "mjpeg":
            small, full = (
                partial(self._small_jpeg, packet.data),
                partial(self._full_jpeg, packet.data),
            )
            yield self._frame(packet.offset_s, full, small, None)
        else:
            yield from self._decoded(packet)

    def finish(self) -> Iterator[Frame]:
        """The frames that the decoder still holds."""
        if self._stream and not self._stream.has_only_keyframes:
            yield from self._decoded(None)
        self._stream = None

    def change_turn(self, turn: Orientation) -> bool:
        """True if the pictures will no longer be like those before."""
        if turn == self._turn:
            return False
        self._turn = turn
        if self._stream:
            self._prepare_pictures(self._stream)
        return self._stream is not None

    def _prepare_pictures(self, stream: Stream) -> None:
        sent, shown = stream.turned_size(self._turn), stream.shown_size(self._turn)
        scale = min(1.0, sent[0] / shown[0])  # wide pixels are no reason to analyse more
        self.size = self._analysis.size_for(round(shown[0] * scale), round(shown[1] * scale))
        self._small = Converter(stream, self._turn, self.size, keeps_422=True)
        self._large = Converter(stream, self._turn, shown)
        shrink = min(sent[0] / self.size[0], sent[1] / self.size[1])
        factor = max((each for each in _JPEG_FACTORS if each <= shrink), default=1)
        self._small_jpeg = _Jpegs(self._small, stream.width // factor if factor > 1 else None)
        self._full_jpeg = _Jpegs(self._large, None)

    def _decoded(self, packet: Packet | None) -> Iterator[Frame]:
        exposure = packet.exposure if packet else None
        for offset_s, decoded in self._decoder.decode(packet):
            yield self._frame(
                offset_s, partial(self._large, decoded), partial(self._small, decoded), exposure
            )

    def _frame(
        self,
        offset_s: float,
        full: Callable[[], Picture],
        small: Callable[[], Picture],
        exposure: float | None,
    ) -> Frame:
        # Where a camera's clock jumps among B-frames, a few leave the decoder out of order.
        self._offset_s = offset_s = max(offset_s, self._offset_s)
        if self._main:
            full = self._main.promise(offset_s, self._turn, otherwise=full)
        return Frame(offset_s, full, small, exposure)


class _Jpegs:
    """Decodes a JPEG when it is looked at, on any thread. A damaged one looks like the last."""

    def __init__(self, convert: Converter, reduced_width: int | None) -> None:
        self._convert, self._reduced_width = convert, reduced_width
        self._last_good = b""

    def __call__(self, jpeg: bytes) -> Picture:
        for data in jpeg, self._last_good:
            if decoded := self._decode(data):
                self._last_good = data
                return self._convert(decoded)
        black = np.zeros(self._convert.size[::-1], np.uint8)
        return self._convert(av.VideoFrame.from_ndarray(black, format="gray"))

    def _decode(self, jpeg: bytes) -> av.VideoFrame | None:
        if self._reduced_width is None:
            frames = Decoder("mjpeg").decode(Packet(_JPEGS, 0, 0.0, True, jpeg))
            return frames[0][1] if frames else None
        # FFmpeg can shrink as it decodes too, but is then slower than at the full size.
        import simplejpeg

        try:
            pixels = simplejpeg.decode_jpeg(
                jpeg,
                fastdct=True,
                fastupsample=True,
                min_width=self._reduced_width,
                strict=False,
            )
        except ValueError:
            return None
        return av.VideoFrame.from_numpy_buffer(pixels, format="rgb24")
