"""What the segmenter says about one frame. The mask and the blobs are built on first use."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segcore import layout


class Blob(NamedTuple):
    """An 8-connected region of the mask."""

    box: tuple[int, int, int, int]  # x, y, width, height
    area: int  # pixels
    centre: tuple[float, float]  # x, y
    contrast: float  # mean absolute luma difference from the background, in levels
    moving: float  # the share of it that changed since the last frame


class Result:
    """Owns its data: it stays valid after later frames, and may cross threads."""

    def __init__(
        self,
        shape: tuple[int, int],
        runs: NDArray[np.int32],
        regions: list[list[int]],
        learning: bool,
        relit: float,
    ) -> None:
        self.shape = shape
        self.learning = learning  # the first moments, when masks are not yet to be trusted
        self.relit = relit  # the share of the picture where the light was found to have changed
        self._runs = runs
        self._regions = regions
        self._order = [number for number, region in enumerate(regions) if region[layout.PIXELS]]
        self._order.sort(key=lambda number: -regions[number][layout.PIXELS])

    @cached_property
    def blobs(self) -> tuple[Blob, ...]:
        """Largest first."""
        return tuple([_blob(self._regions[number]) for number in self._order])

    @cached_property
    def runs(self) -> NDArray[np.int32]:
        """The mask in row order: row, first column, column after the last, index into `blobs`."""
        index = np.zeros(len(self._regions), np.int32)
        index[self._order] = np.arange(len(self._order))
        runs = self._runs.copy()
        runs[:, layout.RUN_REGION] = index[runs[:, layout.RUN_REGION]]
        return runs

    @cached_property
    def mask(self) -> NDArray[np.uint8]:
        """(height, width): 255 for foreground, else 0."""
        height, width = self.shape
        edges = self._runs[:, layout.RUN_START : layout.RUN_END + 1] + self._runs[:, :1] * width
        lengths = np.diff(edges.ravel(), prepend=0, append=height * width)
        values = np.zeros(len(lengths), np.uint8)
        values[1::2] = 255
        return np.repeat(values, lengths).reshape(self.shape)


def _blob(region: list[int]) -> Blob:
    left, top = region[layout.LEFT], region[layout.TOP]
    pixels, pairs = region[layout.PIXELS], region[layout.AREA]
    return Blob(
        (left, top, region[layout.RIGHT] - left, region[layout.BOTTOM] - top),
        pixels,
        (region[layout.SUM_X] / (2 * pixels), region[layout.SUM_Y] / pixels),
        region[layout.CONTRAST] / (2 * pairs),
        region[layout.STIRRED] / pairs,
    )
