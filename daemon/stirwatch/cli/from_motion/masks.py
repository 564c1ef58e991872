"""A mask's pixels as a few polygons.

Runs of masked pixels are stacked down the picture into strips, each of which is one polygon. One
with too many corners has its shallowest dents filled, so it only grows. If there are too many
strips, the same is tried with coarser pixels.
"""

import numpy as np
from numpy.typing import NDArray

from stirwatch.settings.detection import MAX_AREAS, MAX_CORNERS

Mask = NDArray[np.bool_]
Corners = list[list[float]]
_Strip = list[tuple[int, int, int]]  # row, left, right


def polygons(mask: Mask, *, must_cover: bool) -> list[Corners]:
    """With `must_cover` no masked pixel is left out; otherwise coarse pixels go by majority."""
    height, width = mask.shape
    step_px = 1
    while True:
        xs, ys = (np.append(np.arange(0, side, step_px), side) for side in (width, height))
        counts = np.add.reduceat(np.add.reduceat(mask, ys[:-1], dtype=np.int32), xs[:-1], axis=1)
        cells = counts > (0 if must_cover else np.outer(np.diff(ys), np.diff(xs)) / 2)
        if (strips := _strips(cells)) is not None:
            outlines = [_with_dents_filled(_outline(strip, xs, ys)) for strip in strips]
            if all(len(outline) <= MAX_CORNERS for outline in outlines):
                return [(outline / (width, height)).round(4).tolist() for outline in outlines]
        step_px += max(1, step_px // 3)


def _strips(cells: Mask) -> list[_Strip] | None:
    """None if there are too many."""
    strips: list[_Strip] = []
    for row, line in enumerate(cells):
        edges = np.flatnonzero(np.diff(line, prepend=False, append=False))
        for left, right in edges.reshape(-1, 2).tolist():
            for strip in strips:
                above, above_left, above_right = strip[-1]
                if above == row - 1 and above_left < right and left < above_right:
                    strip.append((row, left, right))
                    break
            else:
                strips.append([(row, left, right)])
            if len(strips) > MAX_AREAS:
                return None
    return strips


def _outline(strip: _Strip, xs: NDArray[np.int64], ys: NDArray[np.int64]) -> NDArray[np.int64]:
    """Down the right side and up the left."""
    rights = [(xs[right], ys[row + down]) for row, _, right in strip for down in (0, 1)]
    lefts = [(xs[left], ys[row + down]) for row, left, _ in strip for down in (0, 1)]
    return np.array(list(dict.fromkeys(rights + lefts[::-1])))


def _with_dents_filled(corners: NDArray[np.int64]) -> NDArray[np.int64]:
    while True:
        corners = np.compress(_turns(corners) != 0, corners, axis=0)
        turns = _turns(corners)
        dents = np.flatnonzero(turns < 0)
        if len(corners) <= MAX_CORNERS or not dents.size:
            return corners
        corners = np.delete(corners, dents[turns[dents].argmax()], axis=0)


def _turns(corners: NDArray[np.int64]) -> NDArray[np.int64]:
    """Twice the area that each corner adds to its polygon: negative at a dent."""
    into, out = corners - np.roll(corners, 1, axis=0), np.roll(corners, -1, axis=0) - corners
    turns: NDArray[np.int64] = into[:, 0] * out[:, 1] - into[:, 1] * out[:, 0]
    return turns
