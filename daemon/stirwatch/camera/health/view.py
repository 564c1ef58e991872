"""A coarse description of what the camera is looking at, which survives a change of light.

The picture is reduced to a grid of mean brightnesses. Light changes how strong the steps between
neighbouring cells are, but seldom which side is the brighter, so views are compared by those signs.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stirwatch.model.video import Picture

GRID_ROWS = 24
GRID_COLUMNS = 32
BLACK_LEVEL, WHITE_LEVEL = 16, 235
BLANK_DETAIL = 2.5  # heavy sensor noise alone stays under this


class View:
    def __init__(self, cells: NDArray[np.float32]) -> None:
        self.cells = cells

    @classmethod
    def of(cls, picture: Picture) -> "View":
        """Every pixel counts, so that fine texture doesn't alias and a ticking clock shows."""
        luma = picture.planes[0]
        if luma.ndim == 3:
            luma = luma[..., picture.layout.index("y")]
        height, width = luma.shape
        rows, columns = min(GRID_ROWS, height), min(GRID_COLUMNS, width)
        cell_height, cell_width = height // rows, width // columns
        bands = luma[: rows * cell_height, : columns * cell_width].reshape(rows, cell_height, -1)
        sums = bands.sum(axis=1, dtype=np.uint16).reshape(rows, columns, cell_width)
        return cls(sums.sum(axis=2, dtype=np.float32) / np.float32(cell_height * cell_width))

    @cached_property
    def brightness(self) -> float:
        return max(float(self.cells.mean()) - BLACK_LEVEL, 1.0)

    @cached_property
    def detail(self) -> float:
        """Mean curvature in grey levels: near 0 for a flat picture and for a smooth glow."""
        bends = [np.abs(np.diff(steps, axis=axis)).sum() for axis, steps in enumerate(self._steps)]
        return float(sum(bends)) / (2 * self.cells.size)

    @property
    def is_blank(self) -> bool:
        return self.detail < BLANK_DETAIL

    @property
    def is_clipped(self) -> bool:
        return bool(self.cells.max() < BLACK_LEVEL + 4 or self.cells.min() > WHITE_LEVEL - 4)

    def likeness(self, other: "View") -> float:
        """Near 1 if `other` has this view's edges, near 0 for an unrelated or blank picture.

        The worse direction counts, because a pan leaves the horizon where it was.
        """
        if self.cells.shape != other.cells.shape:
            return 0.0
        return min(
            float(np.vdot(mine, np.sign(theirs))) / (float(np.abs(mine).sum()) + 1e-6)
            for mine, theirs in zip(self._edges, other._steps, strict=True)
        )

    def blend(self, other: "View", share: float) -> "View":
        if self.cells.shape != other.cells.shape:
            return other
        return View(self.cells + np.float32(share) * (other.cells - self.cells))

    @cached_property
    def _steps(self) -> list[NDArray[np.float32]]:
        return [self.cells[1:] - self.cells[:-1], self.cells[:, 1:] - self.cells[:, :-1]]

    @cached_property
    def _edges(self) -> list[NDArray[np.float32]]:
        """The steps, capped so that one lamp can't outvote the rest of the scene."""
        cap = 2 * self.detail
        return [steps.clip(-cap, cap) for steps in self._steps]
