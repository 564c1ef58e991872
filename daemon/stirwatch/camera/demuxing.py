"""What FFmpeg reads from a camera or a file, as packets and sound on the timeline."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, cast

import av
import av.bitstream
from av.container import InputContainer
from av.video.stream import VideoStream

from stirwatch.camera.describing import Describer, believable
from stirwatch.camera.timeline import Placed, Timeline
from stirwatch.model.errors import SourceError
from stirwatch.model.orientation import UPRIGHT, Orientation
from stirwatch.model.video import Codec, Packet, Sound, Stream
from stirwatch.pictures.decoding import sound_format

# These carry no timestamps; FFmpeg would make some up at 25 frames a second.
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
# These don't say when a B-frame is shown, but frames do leave the decoder in order.
_UNORDERED_FORMATS = ("avi", "h264", "hevc")

# Options are given before the format is known, so some are for other formats.
warnings.filterwarnings("ignore", "The demuxer did not use these options")


def video_stream(container: InputContainer) -> VideoStream:
    # FFmpeg would draw a text file as terminal art.
    if not container.streams.video or container.format.name == "tty":
        raise SourceError("there is no video in it")
    video = container.streams.video[0]
    if video.codec_context is None:
        raise SourceError("there is no decoder for its video")
    return video


def demux(container: InputContainer, with_sound: bool) -> Iterator[Any]:
    sounds = [each for each in container.streams.audio[:1] if with_sound and each.codec_context]
    # PyAV trips at the end if a stream appeared part-way, as one can in MPEG-TS.
    with suppress(IndexError):
        yield from container.demux(video_stream(container), *sounds)


class Demuxer:
    """H.264, H.265 and JPEG are left as they came. Anything else is decoded here, and is `raw`.

    Containers that are read one after another, as by a file that loops, make one stream.
    """

    def __init__(
        self, timeline: Timeline, *, is_sub: bool = False, with_sound: bool = False
    ) -> None:
        self.failures = 0  # of decoding
        self._timeline, self._is_sub, self._with_sound = timeline, is_sub, with_sound
        self._describer: Describer | None = None
        self._stream: Stream | None = None

    def read(self, container: InputContainer, packets: Iterable[Any]) -> Iterator[Packet | Sound]:
        video, name, timeline = video_stream(container), container.format.name, self._timeline
        codec = _kept_codec(video, name)
        tick_s = 0.0 if name in _UNTIMED_FORMATS else float(video.time_base or 0)
        annex_b = _annex_b_filter(video) if codec != "raw" else None
        describer = None
        for packet in packets:
            if packet.stream is not video:
                if packet.size and self._stream and self._stream.sound:
                    stamp_s = None if packet.pts is None else float(packet.pts * packet.time_base)
                    yield from self._made(timeline.add_beside(bytes(packet), stamp_s))
            elif codec == "raw":
                for frame in self._decode(video, packet):
                    describer = describer or self._describe(container, codec, frame)
                    ticks = frame.dts if name in _UNORDERED_FORMATS else frame.pts
                    stamp_s = ticks * tick_s if tick_s and ticks is not None else None
                    yield from self._made(
                        timeline.add((describer.take_raw(frame), True, frame), stamp_s, True)
                    )
            elif packet.size:
                if describer is None:
                    # The container's turn reaches PyAV only on a frame from its own decoder.
                    is_turnable = "mov" in name or "matroska" in name
                    frames = (
                        self._decode(video, packet) + self._decode(video, None)
                        if is_turnable
                        else []
                    )
                    describer = self._describe(container, codec, frames[0] if frames else None)
                ticks = packet.dts if packet.pts is None else packet.pts
                stamp_s = ticks * tick_s if tick_s and ticks is not None else None
                keyframe = packet.is_keyframe or codec == "mjpeg"
                if taken := describer.take(self._filtered(annex_b, packet), keyframe):
                    yield from self._made(
                        timeline.add((taken[0], keyframe, taken[1]), stamp_s, keyframe)
                    )
        yield from self._made(timeline.finish())

    def _made(self, placed: list[Placed]) -> Iterator[Packet | Sound]:
        for item, time_s, number in placed:
            if isinstance(item, bytes):
                assert self._stream
                yield Sound(self._stream, time_s, item)
            else:
                self._stream, keyframe, data = item
                yield Packet(item[0], number, time_s, keyframe, data)

    def _describe(
        self, container: InputContainer, codec: Codec, frame: av.VideoFrame | None
    ) -> Describer:
        video = video_stream(container)
        known = Stream(
            codec,
            0,
            0,
            orientation=Orientation.of(-frame.rotation) if frame else UPRIGHT,
            pixel_shape=believable(video.sample_aspect_ratio),
            sound=sound_format(container) if self._with_sound else None,
            is_sub=self._is_sub,
        )
        if self._describer is None or known != self._describer.known:
            extradata = bytes(video.codec_context.extradata or b"")
            self._describer = Describer(known, b"" if _has_lengths(extradata) else extradata)
        return self._describer

    def _decode(self, video: VideoStream, packet: Any) -> list[av.VideoFrame]:
        try:
            return video.decode(packet)
        except av.FFmpegError:
            self.failures += self._stream is not None  # not those before the first keyframe
            return []

    def _filtered(self, annex_b: Any, packet: Any) -> bytes:
        try:
            return b"".join(map(bytes, annex_b.filter(packet))) if annex_b else bytes(packet)
        except av.FFmpegError:
            self.failures += 1
            return b""


def _kept_codec(video: VideoStream, format_name: str) -> Codec:
    context = video.codec_context
    is_unordered = format_name in _UNORDERED_FORMATS and context.has_b_frames
    is_kept = context.name in ("h264", "hevc", "mjpeg") and not is_unordered
    return cast(Codec, context.name) if is_kept else "raw"


def _has_lengths(extradata: bytes) -> bool:
    """MP4's framing, where units follow their lengths. Annex B's follow start codes."""
    return extradata[:1] == b"\1"


def _annex_b_filter(video: VideoStream) -> Any:
    context = video.codec_context
    if context.name == "mjpeg" or not _has_lengths(bytes(context.extradata or b"")):
        return None
    return av.bitstream.BitStreamFilterContext(f"{context.name}_mp4toannexb", video)
