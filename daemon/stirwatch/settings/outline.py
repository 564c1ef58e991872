"""Whether corners outline an area. Edges may touch, as round a hole, but may not cross."""

import math
from collections.abc import Sequence
from itertools import combinations, groupby, pairwise

Point = tuple[float, float]
Edge = tuple[Point, Point]

_TINY = 1e-12
_MOST_CORNERS_TO_SUGGEST = 8


def check_outline(points: Sequence[Point]) -> None:
    """Raises ValueError with the cause and the cure."""
    if _crosses_itself(points):
        raise ValueError(
            "its edges cross, which would leave part of it out: "
            f"list the corners in order round the outline{_suggestion(points)}"
        )
    if not _windings(points):
        raise ValueError("the corners are on one line, so they enclose nothing")


def _crosses_itself(points: Sequence[Point]) -> bool:
    if any(_straddles(a, b) and _straddles(b, a) for a, b in combinations(_edges(points), 2)):
        return True
    # Edges that cross just at a corner go round some ground twice, or some of it the other way.
    return _windings(points) not in (set(), {1}, {-1})


def _edges(points: Sequence[Point]) -> list[Edge]:
    return list(pairwise([*points, points[0]]))


def _straddles(edge: Edge, line: Edge) -> bool:
    (x0, y0), (x1, y1) = line
    low, high = sorted((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for x, y in edge)
    return low < -_TINY and high > _TINY


def _windings(points: Sequence[Point]) -> set[int]:
    """How often the outline goes round each piece of ground that it encloses."""
    found, edges = set(), _edges(points)
    for top, bottom in pairwise(sorted({y for _, y in points})):
        y, winding = (top + bottom) / 2, 0
        met = sorted(
            (round(x0 + (y - y0) / (y1 - y0) * (x1 - x0), 9), 1 if y1 > y0 else -1)
            for (x0, y0), (x1, y1) in edges
            if (y0 <= y) != (y1 <= y)
        )
        for _, together in groupby(met, key=lambda crossing: crossing[0]):
            winding += sum(direction for _, direction in together)
            found.add(winding)
    return found - {0}


def _suggestion(points: Sequence[Point]) -> str:
    corners = list(dict.fromkeys(points))
    if len(corners) > _MOST_CORNERS_TO_SUGGEST:
        return ""
    middle_x, middle_y = (sum(values) / len(corners) for values in zip(*corners, strict=True))
    corners.sort(key=lambda corner: math.atan2(corner[1] - middle_y, corner[0] - middle_x))
    if _crosses_itself(corners):
        return ""
    return f", as in [{', '.join(f'[{x:g}, {y:g}]' for x, y in corners)}]"
