"""What a source delivers. Every `offset_s` is seconds since its first frame, and never falls."""

from collections.abc import Callable, Generator, Sequence
from typing import Protocol, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from segcore import Layout

Plane: TypeAlias = NDArray[np.uint8]


class Picture(Struct, frozen=True):
    """Limited-range pixels, cut to their true size. Rows may be strided, and read-only.

    `planes` is (y, u, v) for i420, one (h, w, 2) array for yuyv and uyvy, one (h, w) for grey.
    """

    layout: Layout
    planes: tuple[Plane, ...]
    borrowed: bool = False  # the source reuses the memory for its next frame

    @property
    def width(self) -> int:
        return int(self.planes[0].shape[1])

    @property
    def height(self) -> int:
        return int(self.planes[0].shape[0])

    @property
    def pixels(self) -> Plane | tuple[Plane, Plane, Plane]:
        """In the form that `Segmenter.apply` takes."""
        planes = self.planes
        return planes if len(planes) == 3 else planes[0]

    def keep(self) -> "Picture":
        """A picture that outlives its frame and may cross threads. Copies only if it must."""
        if not self.borrowed:
            return self
        return Picture(self.layout, tuple(plane.copy() for plane in self.planes))


class Packet(Struct, frozen=True):
    """One H.264 access unit, in the framing that its stream's `extradata` implies."""

    data: bytes
    offset_s: float  # when it is shown
    decode_offset_s: float  # earlier than offset_s only in streams with B-frames
    keyframe: bool


class Stream(Struct, frozen=True):
    """What stays the same from frame to frame. It may change when a camera is reopened."""

    width: int  # of the full picture; even, as is the height
    height: int
    fps: float  # nominal: trust the frames' offsets
    analysis_width: int
    analysis_height: int
    has_packets: bool = False  # upright 8-bit 4:2:0 H.264 that browsers play, at the full size
    extradata: bytes = b""  # avcC, or Annex B headers; empty if every keyframe carries them
    stamped: bool = False  # privacy zones and the overlay were drawn before the camera's encoder
    is_rec709: bool = False  # the matrix of HD video; otherwise BT.601, as in JPEG
    is_borrowed: bool = False  # a frame's pictures are gone once the next frame is asked for


class Frame(Struct, frozen=True):
    """One picture at the source's full rate. Nothing is converted until it is asked for.

    If the stream `is_borrowed`, call `full` and `analysis` before the source's next frame.
    """

    stream: Stream
    offset_s: float
    full: Callable[[], Picture]  # always i420
    analysis: Callable[[], Picture]
    packets: Sequence[Packet] = ()  # those that arrived since the last frame, in decoding order
    exposure: float | None = None  # exposure time x gain, in any unit


class Gap(Struct, frozen=True):
    """Time passes without a picture: the camera is away. Open events and clips end."""

    offset_s: float


def shifted(frame: Frame, by_s: float) -> Frame:
    """The same frame, later: for going on after a loop or a reconnection."""
    packets = [
        Packet(each.data, each.offset_s + by_s, each.decode_offset_s + by_s, each.keyframe)
        for each in frame.packets
    ]
    return replace(frame, offset_s=frame.offset_s + by_s, packets=packets)


class Source(Protocol):
    def frames(self) -> Generator[Frame | Gap, None, None]:
        """Open, deliver, and close when the generator is closed. Raises SourceError.

        Yields something about once a second at least, so that the pipeline can stop.
        """
