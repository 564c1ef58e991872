"""Makes frames for analysis out of packets, and decodes no more than somebody looks at."""

import math
import threading
from collections.abc import Callable, Iterator
from functools import partial

import av
import numpy as np

from stirwatch.camera.stills import Stills
from stirwatch.model.video import Frame, Packet, Picture, Stream
from stirwatch.pictures.conversion import Converter
from stirwatch.pictures.decoding import Decoder
from stirwatch.settings.root import Settings

_MAX_JPEG_HALVINGS = 3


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
        self.offset_s = 0.0  # of the last frame

    @property
    def failures(self) -> int:
        return self._failures_before + self._decoder.failures

    def frames(self, packet: Packet) -> Iterator[Frame]:
        stream = packet.stream
        if stream is not self._stream:
            if not packet.keyframe:
                return
            yield from self.finish()
            self._begin(stream)
        if self._stills:
            self._stills.add(packet)
        if stream.codec == "mjpeg":
            yield self._frame(packet.offset_s, partial(self._jpegs, packet), None, None)
        else:
            for offset_s, decoded in self._decoder.decode(packet):
                yield self._frame(offset_s, partial(self._small, decoded), decoded, packet.exposure)

    def finish(self) -> Iterator[Frame]:
        """The frames that the decoder still holds."""
        if self._stream and not self._stream.has_only_keyframes:
            for offset_s, decoded in self._decoder.decode(None):
                yield self._frame(offset_s, partial(self._small, decoded), decoded, None)
        self._stream = None

    def _begin(self, stream: Stream) -> None:
        sent, shown = stream.turned_size(self._turn), stream.shown_size(self._turn)
        scale = min(1.0, sent[0] / shown[0])  # wide pixels are no reason to analyse more
        self.size = self._analysis.size_for(round(shown[0] * scale), round(shown[1] * scale))
        shrink = min(sent[0] / self.size[0], sent[1] / self.size[1])
        halvings = max(0, math.floor(math.log2(shrink)))
        options = {}
        if halvings and stream.codec == "mjpeg":
            options = {"lowres": str(min(halvings, _MAX_JPEG_HALVINGS))}
        elif halvings and stream.codec != "raw":
            options = {"skip_loop_filter": "all"}  # shrinking smooths the blocks' edges anyway
        self._stream, self._failures_before = stream, self.failures
        self._decoder = Decoder(stream.codec, options, all_cores=self._all_cores)
        self._small = Converter(stream, self._turn, self.size, keeps_422=True)
        self._large = Converter(stream, self._turn, shown)
        self._jpegs = _Jpegs(self._decoder, self._small)
        # What was decoded roughly, or not at all, is decoded again for a full picture.
        self._stills = Stills(keep_s=0.0) if options or stream.codec == "mjpeg" else None

    def _frame(
        self,
        offset_s: float,
        small: Callable[[], Picture],
        decoded: av.VideoFrame | None,
        exposure: float | None,
    ) -> Frame:
        # Where a camera's clock jumps among B-frames, a few leave the decoder out of order.
        self.offset_s = offset_s = max(offset_s, self.offset_s)
        full = partial(self._large, decoded) if decoded else small
        for stills in self._stills, self._main:
            if stills:
                full = stills.promise(offset_s, self._turn, otherwise=full)
        return Frame(offset_s, full, small, exposure)


class _Jpegs:
    """Decodes a JPEG when it is looked at. A damaged one looks like the last good one."""

    def __init__(self, decoder: Decoder, convert: Converter) -> None:
        self._decoder, self._convert = decoder, convert
        self._lock = threading.Lock()
        self._last: av.VideoFrame | None = None

    def __call__(self, packet: Packet) -> Picture:
        with self._lock:
            for _, frame in self._decoder.decode(packet):
                self._last = frame
            decoded = self._last
        return self._convert(decoded or _black(*self._convert.size))


def _black(width: int, height: int) -> av.VideoFrame:
    return av.VideoFrame.from_ndarray(np.zeros((height, width), np.uint8), format="gray")
