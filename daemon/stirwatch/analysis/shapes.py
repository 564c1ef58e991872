"""The outline of a thing in pixels, and how far it has really moved."""

import math
from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from segcore import Blob

WOBBLE_PX = 1.0  # of an outline that stays where it is


class Shape(Struct, frozen=True):
    """One blob, or several that are pieces of one thing."""

    left: int
    top: int
    right: int
    bottom: int
    x: float
    y: float
    area: int
    changed: float  # the share of it that differs from the frame before
    contrast: float  # these four are as in Blob
    novelty: float
    paleness: float
    sharpness: float
    blobs: tuple[int, ...]

    @classmethod
    def of(cls, index: int, blob: Blob) -> Self:
        left, top, width, height = blob.box
        looks = blob.moving, blob.contrast, blob.novelty, blob.paleness, blob.sharpness
        return cls(left, top, left + width, top + height, *blob.centre, blob.area, *looks, (index,))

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
            sum(piece.contrast * piece.area for piece in pieces) / area,
            sum(piece.novelty * piece.area for piece in pieces) / area,
            sum(piece.paleness * piece.area for piece in pieces) / area,
            sum(piece.sharpness * piece.area for piece in pieces) / area,
            tuple(index for piece in pieces for index in piece.blobs),
        )

    @property
    def length(self) -> int:
        return max(self.right - self.left, self.bottom - self.top)

    def gap_px(self, other: Self) -> int:
        """The space between two boxes; negative if they overlap."""
        return max(
            self.left - other.right,
            other.left - self.right,
            self.top - other.bottom,
            other.top - self.bottom,
        )

    def touches_border(self, width: int, height: int) -> bool:
        return self.left == 0 or self.top == 0 or self.right == width or self.bottom == height


def shift_px(start: Shape, now: Shape, width: int, height: int) -> tuple[float, float]:
    """How far a thing has gone, across and down.

    A stray piece moves a blob's box but hardly its mass, and a hole does the reverse, so a shift
    counts as far as the two agree.
    """
    return (
        _shift(now.x - start.x, start.left, start.right, now.left, now.right, width),
        _shift(now.y - start.y, start.top, start.bottom, now.top, now.bottom, height),
    )


def growth_px(start: Shape, now: Shape) -> float:
    """How much longer or shorter it has become, as by walking along the line of sight."""
    grown_px = (math.sqrt(now.area / start.area) - 1) * start.length
    return abs(_agreed(grown_px, now.length - start.length))


def _shift(
    mass_px: float, low_before: int, high_before: int, low: int, high: int, limit: int
) -> float:
    # What is cut off by the border moves twice as fast as the middle of the part that shows.
    if low_before == 0 and high_before < limit and (low == 0 or high > high_before):
        return _agreed(2 * mass_px, high - high_before)
    if high_before == limit and low_before > 0 and (high == limit or low < low_before):
        return _agreed(2 * mass_px, low - low_before)
    return _agreed(mass_px, (low + high - low_before - high_before) / 2)


def _agreed(one: float, other: float) -> float:
    return min(one, other, key=abs) if one * other > 0 else 0.0
