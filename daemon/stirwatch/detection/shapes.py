"""The outline of a thing in pixels, and how far it has really moved."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from segcore import Blob


class Shape(NamedTuple):
    """One blob, or several that are pieces of one thing."""

    left: int
    top: int
    right: int
    bottom: int
    x: float
    y: float
    area: int
    changed: float  # the share of it that differs from the frame before
    blobs: tuple[int, ...]

    @classmethod
    def of(cls, index: int, blob: Blob) -> Self:
        left, top, width, height = blob.box
        return cls(
            left, top, left + width, top + height, *blob.centre, blob.area, blob.moving, (index,)
        )

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        if len(pieces) == 1:
            return pieces[0]
        area = sum(piece.area for piece in pieces)
        return cls(
            min(piece.left for piece in pieces),
            min(piece.top for piece in pieces),
            max(piece.right for piece in pieces),
            max(piece.bottom for piece in pieces),
            sum(piece.x * piece.area for piece in pieces) / area,
            sum(piece.y * piece.area for piece in pieces) / area,
            area,
            sum(piece.changed * piece.area for piece in pieces) / area,
            tuple(index for piece in pieces for index in piece.blobs),
        )

    @property
    def length(self) -> int:
        return max(self.right - self.left, self.bottom - self.top)


def travel_px(start: Shape, now: Shape, width: int, height: int) -> float:
    """How far a thing has gone, across the picture or along the line of sight.

    A blob that gains or loses a piece moves its centre but only one of its edges. So travel
    across counts as far as both opposite edges went, and travel towards or away from the camera
    as far as both the width and the height changed.
    """
    across = _shift(start.left, start.right, now.left, now.right, width)
    down = _shift(start.top, start.bottom, now.top, now.bottom, height)
    wider = (now.right - now.left) / (start.right - start.left) - 1
    taller = (now.bottom - now.top) / (start.bottom - start.top) - 1
    nearer = _agreed(wider, taller) * start.length
    return float(max((across**2 + down**2) ** 0.5, nearer))


def _shift(low_before: int, high_before: int, low: int, high: int, limit: int) -> float:
    """How far a span moved. An end that the picture's border cuts off has no say."""
    if low == 0 or low_before == 0:
        return abs(high - high_before)
    if high == limit or high_before == limit:
        return abs(low - low_before)
    return _agreed(low - low_before, high - high_before)


def _agreed(one: float, other: float) -> float:
    return min(abs(one), abs(other)) if one * other > 0 else 0.0
