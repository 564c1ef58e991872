"""Packets back into frames."""

from typing import Any

import av
from av.container import InputContainer

from stirwatch.model.video import Codec, Packet, SoundFormat

_TICKS_A_SECOND = 1_000_000


class Decoder:
    """For one thread at a time. A damaged packet gives no frame, and is counted."""

    def __init__(self, codec: Codec, *, all_cores: bool = False) -> None:
        self.failures = 0
        self._context: Any = None
        if codec != "raw":
            self._context = av.CodecContext.create(codec, "r")
            # Frame threads hold frames back, and waking any threads costs more than they save.
            self._context.thread_type = "AUTO"
            self._context.thread_count = 0 if all_cores and codec != "mjpeg" else 1

    def decode(self, packet: Packet | None) -> list[tuple[float, av.VideoFrame]]:
        """Frames with their offsets, as they become ready. None gives the last, and ends it."""
        coded = None
        if packet:
            if not isinstance(packet.data, bytes):
                return [(packet.offset_s, packet.data)]
            coded = padded_packet(packet.data)
            coded.pts = round(packet.offset_s * _TICKS_A_SECOND)
        try:
            frames = self._context.decode(coded) if self._context else []
        except av.FFmpegError:
            self.failures += 1
            return []
        return [(frame.pts / _TICKS_A_SECOND, frame) for frame in frames if frame.pts is not None]


def padded_packet(data: bytes) -> Any:
    """A packet made straight from bytes lacks the padding that decoders read into."""
    packet = av.Packet(len(data))
    packet.update(data)
    return packet


def sound_format(container: InputContainer) -> SoundFormat | None:
    context = container.streams.audio[0].codec_context if container.streams.audio else None
    if not (context and context.sample_rate):
        return None
    extradata = bytes(context.extradata or b"")
    return SoundFormat(context.name, context.sample_rate, len(context.layout.channels), extradata)
