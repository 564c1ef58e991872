"""The eight ways to mirror and turn a picture."""

from typing import NamedTuple, TypeAlias

Polygons: TypeAlias = tuple[tuple[tuple[float, float], ...], ...]


class Orientation(NamedTuple):
    is_mirrored: bool = False  # left for right, before the turn
    quarter_turns: int = 0  # clockwise, from 0 to 3

    @classmethod
    def of(cls, degrees: float = 0, hflip: bool = False, vflip: bool = False) -> "Orientation":
        """Flipped first, and then turned clockwise."""
        return cls(hflip != vflip, (round(degrees / 90) + 2 * vflip) % 4)

    def then(self, other: "Orientation") -> "Orientation":
        own_turns = -self.quarter_turns if other.is_mirrored else self.quarter_turns
        return Orientation(
            self.is_mirrored != other.is_mirrored, (own_turns + other.quarter_turns) % 4
        )

    def inverse(self) -> "Orientation":
        return self if self.is_mirrored else Orientation(False, -self.quarter_turns % 4)

    def size_of(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.quarter_turns % 2 else (width, height)

    def before(self, polygons: Polygons) -> Polygons:
        """Where these areas of the oriented picture lie in the original."""

        def undo(x: float, y: float) -> tuple[float, float]:
            for _ in range(self.quarter_turns):
                x, y = y, 1 - x
            return (1 - x if self.is_mirrored else x), y

        return tuple(tuple(undo(*point) for point in points) for points in polygons)


UPRIGHT = Orientation()
