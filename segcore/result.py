"""What the segmenter says about one frame. The mask is expanded on first use."""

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
    novelty: float = 1.0  # the share of its difference that no background close by explains
    paleness: float = 0.0  # the share of its difference that is merely added light
    sharpness: float = 0.0  # its pixels on new edges, over the square root of its area


class Result:
    """Owns its data: it stays valid after later frames, and may cross threads."""

    def __init__(
        self,
        shape: tuple[int, int],
        runs: NDArray[np.int32],
        blob_rows: list[list[int]],
        learning: bool,
        relit: bool,
        quiet: bool,
    ) -> None:
        self.shape = shape
        self.learning = learning  # the first moments, when masks are not yet to be trusted
        self.relit = relit  # a change of the whole picture's light is being followed
        self.quiet = quiet  # no object, and no change of light or shade either
        self._runs = runs
        self._blob_rows = blob_rows
        self.blobs = tuple(map(_blob, sorted(blob_rows, reverse=True))) if blob_rows else ()

    @cached_property
    def runs(self) -> NDArray[np.int32]:
        """The mask in row order: row, first column, column after the last, index into `blobs`."""
        rows = self._blob_rows
        index = np.empty(len(rows), np.int32)
        index[sorted(range(len(rows)), key=rows.__getitem__, reverse=True)] = range(len(rows))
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


def _blob(row: list[int]) -> Blob:
    # fmt: off
    (pixels, left, top, right, bottom, sum_x, sum_y, contrast, moving_per_mille,
     _, edge_pairs, difference, unexplained, added_light) = row
    # fmt: on
    difference = difference or 1
    fields = (
        (left, top, right - left, bottom - top),
        pixels,
        (sum_x / pixels, sum_y / pixels),
        contrast / pixels,
        moving_per_mille / 1000,
        unexplained / difference,
        added_light / difference,
        2 * edge_pairs / pixels**0.5,
    )
    return tuple.__new__(Blob, fields)  # a named tuple's own constructor is Python code
