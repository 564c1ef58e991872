"""What a camera delivers. Every `offset_s` is on the one timeline, in seconds from its start."""

from collections.abc import Callable, Generator
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from segcore import Layout
from stirwatch.model.orientation import UPRIGHT, Orientation, Polygons

if TYPE_CHECKING:
    from av import VideoFrame

Plane: TypeAlias = NDArray[np.uint8]
Codec: TypeAlias = Literal["h264", "hevc", "mjpeg", "raw"]


class Picture(Struct, frozen=True):
    """Upright, limited-range pixels, cut to their true size. Rows may be strided, and read-only.

    `planes` is (y, u, v) for i420, one (h, w, 2) array for yuyv and uyvy, one (h, w) for grey.
    """

    layout: Layout
    planes: tuple[Plane, ...]
    is_rec709: bool = False  # the matrix of HD video; otherwise BT.601, as in JPEG
    turn: Orientation | None = None  # the setting that it was made with, which a reload may change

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


class SoundFormat(Struct, frozen=True):
    codec: str  # as FFmpeg names it
    rate_hz: int
    channels: int
    extradata: bytes = b""


class Stream(Struct, frozen=True):
    """Describes an unbroken run of packets. Another object, even an equal one, is another run."""

    codec: Codec
    width: int  # as sent, less an odd pixel
    height: int
    orientation: Orientation = UPRIGHT  # what it needs before the user's own turn
    pixel_shape: Fraction = Fraction(1)  # width over height
    is_rec709: bool = False
    is_playable: bool = False  # it can go into a clip as it is
    blanked: Polygons = ()  # before the camera's encoder, in the picture as sent
    sound: SoundFormat | None = None
    is_sub: bool = False  # the smaller of a camera's two streams

    @property
    def has_only_keyframes(self) -> bool:
        return self.codec in ("mjpeg", "raw")

    def turned_size(self, turn: Orientation) -> tuple[int, int]:
        return self.orientation.then(turn).size_of(self.width, self.height)

    def shown_size(self, turn: Orientation) -> tuple[int, int]:
        """With square pixels."""
        return self.orientation.then(turn).size_of(
            max(2, round(self.width * self.pixel_shape / 2) * 2), self.height
        )


class Packet(Struct, frozen=True):
    """One frame as the camera sent it, in decoding order. A keyframe has its own headers."""

    stream: Stream
    number: int  # counts up, and skips the frames that were lost
    offset_s: float  # when it is shown: a B-frame's is before that of the packet ahead of it
    keyframe: bool
    data: "bytes | VideoFrame"  # Annex B, a JPEG, or for `raw` a frame that nobody changes
    exposure: float | None = None  # exposure time x gain, in any unit


class Sound(Struct, frozen=True):
    stream: Stream
    offset_s: float
    data: bytes


Receive: TypeAlias = Callable[[Packet | Sound], object]


class Frame(Struct, frozen=True):
    """One moment, for analysis. It stays valid, on any thread, and does no work until asked."""

    offset_s: float
    full: Callable[
        [], Picture
    ]  # i420, from the largest stream; may take a keyframe interval's work
    analysis: Callable[[], Picture]
    exposure: float | None = None


class Gap(Struct, frozen=True):
    """Time passes without a picture. Open events end, and the scene is learnt again."""


class Source(Protocol):
    """A recording, which has no gaps."""

    def frames(self, receive: Receive) -> Generator[Frame, None, None]:
        """Raises SourceError. `receive` gets what the frames are made from, ahead of them."""
