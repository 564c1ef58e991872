"""Learns what a stream is from its keyframes, and notices when it becomes something else."""

import re
from fractions import Fraction
from typing import Any

import av
from msgspec.structs import replace

from stirwatch.model.errors import SourceError
from stirwatch.model.video import Stream
from stirwatch.pictures.decoding import padded_packet

MAX_SIDE_PX = 8192
_REC709_MATRIX, _UNNAMED_MATRIX = 1, 2  # AVCOL_SPC_BT709 and _UNSPECIFIED
_PLAYABLE_PIXELS = {"h264": ("yuv420p", "yuvj420p"), "hevc": ("yuv420p", "yuvj420p", "yuv420p10le")}
# Units of H.264 and H.265 by their first bytes: a picture's slices, and the parameter sets.
_START = b"\0\0\1"
_SLICE = {
    "h264": re.compile(rb"\x00\x00\x01[\x01\x21\x41\x61\x25\x45\x65]"),
    "hevc": re.compile(rb"\x00\x00\x01[%s][\x01-\x07]" % re.escape(bytes(range(0, 44, 2)))),
}
_KIND = {"h264": lambda first: first & 0x1F, "hevc": lambda first: first >> 1 & 0x3F}
_HEADER_KINDS = {"h264": (7, 8), "hevc": (32, 33, 34)}
# An MP4 may repeat H.264's picture parameters, but has H.265's only once.
_FIXED_KINDS = {"h264": (7,), "hevc": (32, 33, 34)}
_JPEG_SIZE = re.compile(rb"\xff[\xc0\xc2]\x00[\x0b\x11]\x08.{7}", re.DOTALL)


class Describer:
    """`known` has what the container says. The rest comes from decoding a keyframe, just once."""

    def __init__(self, known: Stream, extradata: bytes = b"") -> None:
        self.known = known
        self._stream: Stream | None = None
        self._signature: object = None
        self._headers: dict[int, bytes] = {}
        if known.codec in _SLICE:
            self._note_headers(extradata)

    def take(self, data: bytes, keyframe: bool) -> tuple[Stream, bytes] | None:
        """None for data that is no picture of this codec, or can't be decoded for lack of one."""
        if self.known.codec == "mjpeg":
            signature: object = (size := _JPEG_SIZE.search(data)) and size[0]
        else:
            if not (first_slice := _SLICE[self.known.codec].search(data)):
                return None
            data = data.rstrip(b"\0")  # padding, which would look like lost data in a clip
            if not keyframe:
                return (self._stream, data) if self._stream else None
            data = self._with_headers(data, first_slice.start())
            signature = [self._headers.get(kind) for kind in _FIXED_KINDS[self.known.codec]]
        if signature != self._signature or not self._stream:
            if not (stream := self._decode(data)):
                return None
            if stream != self._stream or stream.is_playable:
                self._stream = stream
            self._signature = signature
        return self._stream, data

    def take_raw(self, frame: av.VideoFrame) -> Stream:
        signature = frame.width, frame.height
        if signature != self._signature or not self._stream:
            self._stream, self._signature = _described(self.known, frame), signature
        return self._stream

    def _with_headers(self, data: bytes, slice_at: int) -> bytes:
        sent = self._note_headers(data[:slice_at])
        if sent >= self._headers.keys():
            return data
        return b"".join(self._headers[kind] for kind in sorted(self._headers)) + data

    def _note_headers(self, data: bytes) -> set[int]:
        codec, found = self.known.codec, dict[int, bytes]()
        for unit in data.split(_START)[1:]:
            kind, framed = _KIND[codec](unit[0]) if unit else 0, b"\0" + _START + unit.rstrip(b"\0")
            if kind in _HEADER_KINDS[codec] and framed not in found.get(kind, b""):
                found[kind] = found.get(kind, b"") + framed
        self._headers |= found
        return set(found)

    def _decode(self, data: bytes) -> Stream | None:
        decoder = av.CodecContext.create(self.known.codec, "r")
        assert isinstance(decoder, av.VideoCodecContext)
        decoder.thread_count = 1
        decoder.options = {"flags2": "+showall", "max_pixels": str((MAX_SIDE_PX + 64) ** 2)}
        packet = padded_packet(data)
        try:
            frame, *_ = decoder.decode(packet) or decoder.decode(None)
        except (av.FFmpegError, ValueError):
            return None
        stream = _described(self.known, frame)
        is_playable = frame.format.name in _PLAYABLE_PIXELS.get(stream.codec, ())
        shape = stream.pixel_shape if stream.pixel_shape != 1 else decoder.sample_aspect_ratio
        return replace(
            stream,
            is_playable=is_playable and not frame.interlaced_frame,
            pixel_shape=believable(shape),
        )


def believable(pixel_shape: Any) -> Fraction:
    """A stated pixel shape, or square if there is none that could be true."""
    is_likely = pixel_shape and 1 / 4 <= pixel_shape <= 4
    return Fraction(pixel_shape.numerator, pixel_shape.denominator) if is_likely else Fraction(1)


def _described(known: Stream, frame: av.VideoFrame) -> Stream:
    if min(frame.width, frame.height) < 2 or max(frame.width, frame.height) > MAX_SIDE_PX:
        raise SourceError(
            f"pictures of {frame.width}x{frame.height} are outside the limits "
            f"of 2 to {MAX_SIDE_PX} pixels a side"
        )
    is_rec709 = frame.colorspace == _REC709_MATRIX
    if frame.colorspace == _UNNAMED_MATRIX:  # HD video is then taken as players take it
        is_rec709 = frame.format.name == "yuv420p" and min(frame.width, frame.height) >= 720
    return replace(
        known, width=frame.width // 2 * 2, height=frame.height // 2 * 2, is_rec709=is_rec709
    )
