"""Encodes video that can't go into a clip as it came."""

import math
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from stirwatch.model.orientation import Orientation
from stirwatch.model.video import Packet, Picture, Stream
from stirwatch.pictures.conversion import Converter
from stirwatch.pictures.decoding import Decoder
from stirwatch.pictures.export import Exporter
from stirwatch.recording.encoder import Encoder
from stirwatch.settings.root import Settings


def must_encode(stream: Stream, settings: Settings) -> bool:
    orientation = stream.orientation.then(settings.source.orientation())
    hidden = orientation.before(Exporter.of(settings).hidden)
    return (
        not stream.is_playable
        or orientation.is_mirrored  # players obey a tag that turns, but few obey one that mirrors
        or any(area not in stream.blanked for area in hidden)
        or (stream.codec == "hevc" and settings.recording.codec == "h264")
    )


class Transcoder:
    """Give it packets from a keyframe on. Frames before `from_s` are only decoded."""

    def __init__(
        self,
        stream: Stream,
        turn: Orientation,
        fps: float,
        crf: int,
        from_s: float,
        paint: Callable[[Picture, float], None],
    ) -> None:
        self.turn = turn
        self._from_s, self._paint = from_s, paint
        self._decoder = Decoder(stream.codec)
        self._encoder = Encoder(stream, fps, crf, turn)
        self._convert = Converter(stream, turn, stream.turned_size(turn))
        self._canvas = replace(self._encoder.canvas, turn=turn)
        self._last_s, self._is_odd = -math.inf, False
        self._dropped = 0

    def add(
        self, packet: Packet | None, before_s: float, is_behind: bool = False
    ) -> Iterator[tuple[Packet, int]]:
        """Packets of frames before that time, each with the number dropped ahead of it.

        None gives the last ones. While it `is_behind`, it encodes only every other frame.
        """
        failures = self._decoder.failures
        frames = self._decoder.decode(packet)
        self._dropped += self._decoder.failures - failures
        for offset_s, frame in frames:
            if not self._from_s - 1e-5 <= offset_s < before_s:
                continue
            self._is_odd = not self._is_odd
            if is_behind and self._is_odd:
                self._dropped += 1
                continue
            self._last_s = max(offset_s, self._last_s + 1e-4)
            self._encoder.load(self._convert(frame))
            self._paint(self._canvas, offset_s)
            dropped, self._dropped = self._dropped, 0
            yield self._encoder.encode(self._last_s), dropped
