"""Copies the end of a growing clip into a plain MP4, from a keyframe on and without encoding."""

import io
import math
from fractions import Fraction
from typing import Any, BinaryIO, NamedTuple

import av

from stirwatch.model.archive import GrowingClip, Originals
from stirwatch.settings.base import MB

LARGE_BYTES = 8 * MB  # an excerpt is held in memory, so it ends at the first keyframe past this
_SOUND_LAG_S = 3  # sound is stored a fragment or two after its pictures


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
            start_s = from_keyframe * (video.time_base or Fraction())
            end_s: Fraction | float = math.inf
            last_keyframe, size_bytes = None, 0
            for packet in clip.demux():
                if packet.pts is None or packet.dts is None:
                    continue
                time_s, is_video = packet.pts * packet.time_base, packet.stream is video
                if time_s > end_s + _SOUND_LAG_S:
                    break
                if not start_s <= time_s < end_s:
                    continue
                if is_video and packet.is_keyframe:
                    last_keyframe = packet.pts
                    if size_bytes > LARGE_BYTES:
                        end_s = time_s
                        continue
                if is_video and last_keyframe is None:
                    continue
                shift = round(start_s / packet.time_base)
                packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
                packet.stream = copies[packet.stream_index]
                size_bytes += packet.size * is_video
                excerpt.mux_one(packet)
    return None if last_keyframe is None else Excerpt(last_keyframe, end_s == math.inf)


def _add_copy(stream: Any, excerpt: av.container.OutputContainer) -> Any:
    copy = excerpt.add_stream_from_template(stream, opaque=True)
    copy.codec_context.codec_tag = stream.codec_context.codec_tag  # Apple's players need hvc1
    return copy
