"""Copies the end of a growing clip into a plain MP4, from a keyframe on and without encoding."""

import io
from fractions import Fraction
from typing import Any, BinaryIO, NamedTuple

import av

from stirwatch.model.archive import GrowingClip, Originals
from stirwatch.settings.base import MB

LARGE_BYTES = 8 * MB  # an excerpt is held in memory, so it ends at the first keyframe past this


class GrowingFile:
    """A clip's whole fragments so far, as a file for FFmpeg."""

    def __init__(self, originals: Originals, clip: GrowingClip) -> None:
        self.has_stopped = False  # if so, what was read is cut short
        self._originals, self._clip = originals, clip
        self._position = 0

    def read(self, size: int) -> bytes:
        size = min(size, self._clip.whole_bytes - self._position)
        if size <= 0:
            return b""
        data = self._originals.read_growing(self._clip.path, self._position, size)
        self.has_stopped |= data is None
        self._position += len(data or b"")
        return data or b""

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._clip.whole_bytes)[whence]
        return self._position

    def tell(self) -> int:
        return self._position


class Excerpt(NamedTuple):
    last_keyframe: int  # its timestamp: where the next excerpt must begin to leave no gap
    reaches_end: bool


def write_excerpt(source: GrowingFile, from_keyframe: int, target: BinaryIO) -> Excerpt | None:
    """None if there is no picture yet."""
    options = {"skip_frame": "all"}  # or probing decodes a picture
    with av.open(source, "r", format="mp4", options=options, buffer_size=4096) as clip:
        video = clip.streams.video[0]
        if from_keyframe:
            clip.seek(from_keyframe, stream=video)
        with av.open(target, "w", format="mp4") as excerpt:
            copies = {each.index: _add_copy(each, excerpt) for each in clip.streams}
            origin_s: Fraction | None = None
            last_keyframe = size_bytes = 0
            for packet in clip.demux():
                if packet.pts is None or packet.dts is None:
                    continue
                if packet.stream is video and packet.is_keyframe and packet.pts >= from_keyframe:
                    last_keyframe = packet.pts
                    if size_bytes > LARGE_BYTES:
                        return Excerpt(last_keyframe, reaches_end=False)
                    if origin_s is None:
                        origin_s = packet.pts * packet.time_base
                if origin_s is None or packet.pts * packet.time_base < origin_s:
                    continue
                shift = round(origin_s / packet.time_base)
                packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
                packet.stream = copies[packet.stream_index]
                size_bytes += packet.size
                excerpt.mux_one(packet)
    return None if origin_s is None else Excerpt(last_keyframe, reaches_end=True)


def _add_copy(stream: Any, excerpt: av.container.OutputContainer) -> Any:
    copy = excerpt.add_stream_from_template(stream, opaque=True)
    copy.codec_context.codec_tag = stream.codec_context.codec_tag  # Apple's players need hvc1
    return copy
