"""An open PyAV container as frames, with offsets that start at 0 and never fall."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from stirwatch.camera.conversion import Converter
from stirwatch.model.errors import SourceError
from stirwatch.model.video import Frame, Packet
from stirwatch.settings.analysis import AnalysisSettings

_BROWSER_PROFILES = ("Baseline", "Constrained Baseline", "Main", "High")
_USUAL_FPS = 25.0
MIN_FPS = 0.01  # the segmenter's limit
_RESTART_S = 1.0  # timestamps that fall further than this have started again

# Cameras write titles in any encoding. Before version 19, PyAV refuses all but UTF-8 unless told.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)
# Options are given before the format is known, so some are for other formats.
warnings.filterwarnings("ignore", "The demuxer did not use these options")


def open_input(address: str, **options: Any) -> InputContainer:
    container: InputContainer = av.open(address, "r", **(options | _ANY_TAGS))
    return container


@dataclass
class Tally:
    """What decoding has met so far."""

    damaged_packets: int = 0
    ends_damaged: bool = False
    end_ticks: int = 0  # where the last packet ends, on the stream's clock


def decode(
    container: InputContainer,
    analysis: AnalysisSettings,
    clock: Callable[[], float] | None = None,
    packets: "Iterable[av.Packet[VideoStream]] | None" = None,
    tally: Tally | None = None,
) -> Generator[Frame, None, None]:
    """Skips damaged packets; other errors from PyAV pass through.

    With `clock`, frames are timed by their arrival and come without packets.
    `packets` stands in for the container's own. Frames stay valid, and may cross threads.
    """
    video = video_stream(container)
    tally = tally or Tally()
    is_bare = container.format.name in ("h264", "hevc")  # whose average_rate is always 25
    fps = float((not is_bare and video.average_rate) or video.guessed_rate or _USUAL_FPS)
    fps = max(fps, MIN_FPS)
    # AVI doesn't store when a reordered frame is shown, but they do come out in order.
    is_misordered = container.format.name == "avi" and video.codec_context.has_b_frames
    timeline = _Timeline(1 / fps, tick_s(video))
    converter: Converter | None = None
    waiting: list[av.Packet[VideoStream]] = []
    may_pass = clock is None and not is_misordered and _browsers_play(video)
    for packet in _demux(container, video) if packets is None else packets:
        if packet.size and may_pass:
            waiting.append(packet)
        for decoded in _decode(packet, tally, has_begun=converter is not None):
            if converter is None or not converter.fits(decoded):
                # After a change of size, the headers from the start no longer describe the stream.
                may_pass = may_pass and converter is None and decoded.pts is not None
                extradata = bytes(video.codec_context.extradata or b"") if may_pass else None
                converter = Converter(decoded, fps, analysis, extradata)
                may_pass = converter.stream.has_packets
            stamp_s = _dts_s(decoded) if is_misordered else decoded.time
            offset_s = timeline.place(clock() if clock else stamp_s)
            passed = [timeline.packet(each) for each in waiting if may_pass]
            waiting.clear()
            yield converter.frame(decoded, offset_s, passed)
        del waiting[:-300]  # bounded, even if nothing ever decodes


def video_stream(container: InputContainer) -> VideoStream:
    # FFmpeg would draw a text file as terminal art.
    if not container.streams.video or container.format.name == "tty":
        raise SourceError("there is no video in it")
    video = container.streams.video[0]
    if video.codec_context is None:
        raise SourceError("there is no decoder for its video")
    return video


def _demux(container: InputContainer, video: VideoStream) -> "Iterator[av.Packet[VideoStream]]":
    # PyAV trips at the end if a stream appeared part-way, as one can in MPEG-TS.
    with suppress(IndexError):
        yield from container.demux(video)


def _browsers_play(video: VideoStream) -> bool:
    codec = video.codec_context
    return codec.name == "h264" and codec.profile in _BROWSER_PROFILES


def _dts_s(decoded: av.VideoFrame) -> float | None:
    return None if decoded.dts is None else decoded.dts * float(decoded.time_base or 0)


def _decode(packet: "av.Packet[VideoStream]", tally: Tally, has_begun: bool) -> list[av.VideoFrame]:
    try:
        frames, is_damaged = packet.decode(), packet.is_corrupt
    except av.FFmpegError:
        frames, is_damaged = [], True
    if packet.size or is_damaged:
        # A stream that is joined between keyframes starts with packets that can't be decoded.
        tally.damaged_packets += is_damaged and has_begun
        tally.ends_damaged = is_damaged
    if (ticks := packet.dts if packet.pts is None else packet.pts) is not None:
        tally.end_ticks = max(tally.end_ticks, ticks + (packet.duration or 0))
    return frames


def tick_s(video: VideoStream) -> float:
    return float(video.time_base or 0)


class _Timeline:
    def __init__(self, period_s: float, tick_s: float) -> None:
        self._period_s, self._tick_s = period_s, tick_s
        self._origin_s: float | None = None
        self._last_s = -period_s

    def place(self, time_s: float | None) -> float:
        next_s = self._last_s + self._period_s
        if time_s is None:
            self._last_s = next_s
            return next_s
        if self._origin_s is None or time_s - self._origin_s < self._last_s - _RESTART_S:
            self._origin_s = time_s - next_s
        self._last_s = max(self._last_s, time_s - self._origin_s)
        return self._last_s

    def packet(self, packet: "av.Packet[VideoStream]") -> Packet:
        origin_s, tick_s = self._origin_s or 0.0, self._tick_s
        shown_s = self._last_s if packet.pts is None else packet.pts * tick_s - origin_s
        decoded_s = shown_s if packet.dts is None else packet.dts * tick_s - origin_s
        return Packet(bytes(packet), shown_s, decoded_s, packet.is_keyframe)
