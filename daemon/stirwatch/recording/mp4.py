"""Muxes H.264 or H.265, and sound, into fragmented MP4, in memory.

Each fragment is playable once it is on disk. The ending turns the file into a plain MP4 in place,
so that a player needn't read every fragment to learn its length.
"""

import io
import logging
import statistics
from collections import deque
from collections.abc import Iterable, Sequence
from fractions import Fraction

import av

from stirwatch.model.clips import ClipFacts, Ending
from stirwatch.model.video import Packet, Sound, Stream
from stirwatch.recording.sound import SoundTrack

log = logging.getLogger(__name__)

TICKS_A_SECOND = 90_000
TIME_BASE = Fraction(1, TICKS_A_SECOND)
FRAGMENT_S = 1.0
START_TAG = "start_s="  # in the comment, so that a salvaged clip still knows its place

_OPTIONS = {
    "movflags": "empty_moov+default_base_moof+negative_cts_offsets+hybrid_fragmented",
    "frag_duration": str(round(FRAGMENT_S * 1e6)),
    "flush_packets": "1",
    "video_track_timescale": str(TICKS_A_SECOND),
    "avoid_negative_ts": "disabled",
    "use_editlist": "0",
    "max_interleave_delta": "1",  # video doesn't wait for sound, which may have stopped
}
# The muxer wants each frame decoded before it is shown, and takes the lead off again.
_DECODING_LEAD_TICKS = 60 * TICKS_A_SECOND
_LONE_FRAME_TICKS = TICKS_A_SECOND // 10


class Mp4:
    """Raises ValueError if the first packet, a keyframe, doesn't describe the video."""

    def __init__(self, stream: Stream, first: Packet) -> None:
        assert isinstance(first.data, bytes)
        self._start_s = first.offset_s
        self._file = _Collector()
        self._container = av.open(self._file, "w", format="mp4", options=dict(_OPTIONS))
        self._container.metadata["comment"] = f"{START_TAG}{first.offset_s:.3f}"
        self._sound: SoundTrack | None = None
        try:
            # Copying a demuxed stream is the way to mux without an encoder.
            with av.open(
                io.BytesIO(first.data), "r", format=stream.codec, options={"skip_frame": "all"}
            ) as sample:
                template = sample.streams.video[0]
                if not template.codec_context.width:
                    raise ValueError("the keyframe has no parameter sets")
                self._stream = self._container.add_stream_from_template(template, opaque=True)
            self._stream.codec_context.sample_aspect_ratio = stream.pixel_shape
            if quarter_turns := stream.orientation.quarter_turns:
                self._stream.set_display_rotation(-90 * quarter_turns)
            if stream.codec == "hevc":
                self._stream.codec_context.codec_tag = "hvc1"  # Apple's players take no other
            self._add_sound(stream)
            self._container.start_encoding()
        except av.FFmpegError as error:
            raise ValueError(str(error)) from error
        self._frames_refused = 0
        self._last_ticks = -1
        self._steps_ticks: deque[int] = deque(maxlen=9)

    def add(
        self, run: Sequence[Packet], sounds: Iterable[Sound] = (), dropped_before: int = 0
    ) -> bytes:
        """A frame with the B-frames that follow it. Returns a fragment when one is complete."""
        # One shown before the first is of an open GOP, and refers to frames that we lack.
        kept = [packet for packet in run if packet.offset_s >= self._start_s]
        shown_ticks = [0] * len(kept)
        for index in sorted(range(len(kept)), key=lambda index: kept[index].offset_s):
            ticks = round((kept[index].offset_s - self._start_s) * TICKS_A_SECOND)
            shown_ticks[index] = ticks = max(ticks, self._last_ticks + 1)
            if self._last_ticks >= 0:
                self._steps_ticks.append(max(1, (ticks - self._last_ticks) // (1 + dropped_before)))
            self._last_ticks = ticks
        frame_ticks = self._frame_ticks()
        for packet, pts, dts in zip(kept, shown_ticks, sorted(shown_ticks), strict=True):
            muxed = av.Packet(packet.data)  # type: ignore[arg-type]
            muxed.stream, muxed.time_base, muxed.is_keyframe = (
                self._stream,
                TIME_BASE,
                packet.keyframe,
            )
            muxed.pts, muxed.dts = pts, dts - _DECODING_LEAD_TICKS
            muxed.duration = frame_ticks  # only the last frame's: the others' are measured
            try:
                self._container.mux_one(muxed)
            except av.FFmpegError:  # a damaged packet costs that frame, not the clip
                self._frames_refused += 1
        if self._sound:
            for sound in sounds:
                self._container.mux(list(self._sound.add(sound)))
        return self._file.take()

    def finish(self, frames_dropped: int = 0) -> Ending:
        if self._sound:
            self._container.mux(list(self._sound.finish()))
        self._container.close()
        duration_s = (self._last_ticks + self._frame_ticks()) / TICKS_A_SECOND
        facts = ClipFacts(self._start_s, duration_s, frames_dropped + self._frames_refused)
        return Ending(self._file.take(), tuple(self._file.patches), facts)

    def _frame_ticks(self) -> int:
        return statistics.median_low(self._steps_ticks) if self._steps_ticks else _LONE_FRAME_TICKS

    def _add_sound(self, stream: Stream) -> None:
        if stream.sound:
            try:
                self._sound = SoundTrack(self._container, stream.sound, self._start_s)
            except (av.FFmpegError, ValueError) as error:
                log.warning(
                    "the clip has no sound: %s can't be decoded (%s)", stream.sound.codec, error
                )


class _Collector:
    """A file for FFmpeg that keeps what is appended apart from what is overwritten."""

    def __init__(self) -> None:
        self.patches: list[tuple[int, bytes]] = []
        self._appended: list[bytes] = []
        self._position = self._size = 0

    def take(self) -> bytes:
        appended, self._appended = self._appended, []
        return b"".join(appended)

    def write(self, data: bytes) -> int:
        if self._position == self._size:
            self._appended.append(bytes(data))
        else:
            self.patches.append((self._position, bytes(data)))
        self._position += len(data)
        self._size = max(self._size, self._position)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position
