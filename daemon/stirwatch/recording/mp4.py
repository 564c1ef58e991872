"""Muxes H.264 into fragmented MP4, in memory.

Each fragment is playable once it is on disk. With FFmpeg 7.1 or later, the ending turns the file
into a plain MP4 in place, so that a player needn't read every fragment to learn its length.
"""

import io
from fractions import Fraction
from typing import Any

import av

from stirwatch.model.clips import ClipFacts, Ending
from stirwatch.model.video import Packet, Stream
from stirwatch.recording.h264 import AnnexB

TICKS_A_SECOND = 90_000
TIME_BASE = Fraction(1, TICKS_A_SECOND)
FRAGMENT_S = 1.0
START_TAG = "start_s="  # in the comment, so that a salvaged clip still knows its place

_HAS_FFMPEG_7_1 = av.library_versions["libavformat"] >= (61, 7)
_PLAIN_AT_END = "+hybrid_fragmented" if _HAS_FFMPEG_7_1 else ""
# Bookworm's FFmpeg has to decode a picture to learn its size.
_PROBING = {"skip_frame": "all"} if _HAS_FFMPEG_7_1 else {}
_OPTIONS = {
    "movflags": "empty_moov+default_base_moof+negative_cts_offsets" + _PLAIN_AT_END,
    "frag_duration": str(round(FRAGMENT_S * 1e6)),
    "flush_packets": "1",
    "video_track_timescale": str(TICKS_A_SECOND),
}


class Mp4:
    """Raises ValueError if the first packet, a keyframe, doesn't describe the video."""

    def __init__(self, stream: Stream, first: Packet) -> None:
        self._annex_b = AnnexB(stream.extradata)
        self._first = first
        self._file = _Collector()
        self._container = av.open(self._file, "w", format="mp4", options=dict(_OPTIONS))
        self._container.metadata["comment"] = f"{START_TAG}{first.offset_s:.3f}"
        # Copying a demuxed stream is the way to mux without an encoder in every PyAV release.
        keyframe = self._annex_b.headers + self._annex_b.convert(first.data)
        try:
            with av.open(
                io.BytesIO(keyframe), "r", format="h264", options=dict(_PROBING)
            ) as sample:
                template = sample.streams.video[0]
                if not template.codec_context.width:
                    raise ValueError("the keyframe has no parameter sets")
                self._stream = _add_copy_of(template, self._container)
            self._container.start_encoding()
        except av.FFmpegError as error:
            raise ValueError(str(error)) from error
        self._frame_ticks = round(TICKS_A_SECOND / stream.fps)
        self._waiting: list[Packet] = []
        self._fragment_due_s = first.decode_offset_s
        self._frames_refused = 0
        self._last_dts = -1
        self._end_s = first.offset_s

    def add(self, packet: Packet) -> bytes:
        """Returns what there is to append to the file: mostly nothing, or else a fragment."""
        # A fragment's packets are muxed together, while the muxer is in the CPU's caches.
        self._waiting.append(packet)
        if packet.decode_offset_s < self._fragment_due_s:
            return b""
        self._mux_waiting()
        data = self._file.take()
        if data:
            self._fragment_due_s = packet.decode_offset_s + FRAGMENT_S - 0.001
        return data

    def finish(self, frames_dropped: int = 0) -> Ending:
        self._mux_waiting()
        self._container.close()
        start_s = self._first.offset_s
        duration_s = self._end_s - start_s + self._frame_ticks / TICKS_A_SECOND
        facts = ClipFacts(start_s, duration_s, frames_dropped + self._frames_refused)
        return Ending(self._file.take(), tuple(self._file.patches), facts)

    def _mux_waiting(self) -> None:
        for packet in self._waiting:
            # One shown before the first is of an open GOP, and refers to frames that we lack.
            if packet.offset_s >= self._first.offset_s:
                try:
                    self._mux(packet)
                except av.FFmpegError:  # a damaged packet costs that frame, not the clip
                    self._frames_refused += 1
        self._waiting.clear()

    def _mux(self, packet: Packet) -> None:
        origin_s = self._first.decode_offset_s
        dts = max(round((packet.decode_offset_s - origin_s) * TICKS_A_SECOND), self._last_dts + 1)
        muxed = av.Packet(self._annex_b.convert(packet.data))
        muxed.stream, muxed.time_base, muxed.is_keyframe = self._stream, TIME_BASE, packet.keyframe
        muxed.dts = self._last_dts = dts
        muxed.pts = max(dts, round((packet.offset_s - origin_s) * TICKS_A_SECOND))
        muxed.duration = self._frame_ticks  # only the last frame's: the others' are measured
        self._container.mux_one(muxed)
        self._end_s = max(self._end_s, packet.offset_s)


def _add_copy_of(template: "av.VideoStream", container: Any) -> Any:
    if not hasattr(container, "add_stream_from_template"):  # before PyAV 14
        return container.add_stream(template=template)
    # Unless it is opaque, PyAV 14 opens x264 and stores x264's parameter sets.
    return container.add_stream_from_template(template, opaque=True)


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
