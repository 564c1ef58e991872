"""Lays planes out in one stretch of memory, each on a cache line and between margins."""

import math
import mmap
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from segcore.layout import LANES

_CACHE_LINE = 64


class Room(NamedTuple):
    """What a plane needs. Beyond `margin_rows` rows, it always gets two vectors on each side."""

    dtype: DTypeLike
    shape: tuple[int, ...]
    margin_rows: int = 0
    fill: int = 0  # margins included

    @property
    def margin_bytes(self) -> int:
        return self._whole_lines(self.margin_rows * self.shape[-1] + 2 * LANES)

    @property
    def total_bytes(self) -> int:
        return self._whole_lines(math.prod(self.shape)) + 2 * self.margin_bytes

    def plane_in(self, memory: NDArray[np.uint8]) -> NDArray[Any]:
        """`memory` is `total_bytes` of zeros."""
        if self.fill:
            memory.view(self.dtype)[:] = self.fill
        elements = memory[self.margin_bytes :].view(self.dtype)
        return elements[: math.prod(self.shape)].reshape(self.shape)

    def _whole_lines(self, elements: int) -> int:
        return math.ceil(elements * np.dtype(self.dtype).itemsize / _CACHE_LINE) * _CACHE_LINE


def allocate(
    rooms: dict[str, Room], *, is_dense: bool
) -> tuple[NDArray[np.uint8], dict[str, NDArray[Any]]]:
    """The whole stretch, and its planes. Pages stay out of memory until they are written.

    Dense planes are written all over, so huge pages waste nothing, and save up to a tenth.
    """
    pages = mmap.mmap(-1, sum(room.total_bytes for room in rooms.values()), mmap.MAP_PRIVATE)
    with suppress(OSError):  # a Pi's kernel may have no huge pages
        pages.madvise(mmap.MADV_HUGEPAGE if is_dense else mmap.MADV_NOHUGEPAGE)
    whole, planes, start = np.frombuffer(pages, np.uint8), {}, 0
    for name, room in rooms.items():
        planes[name] = room.plane_in(whole[start : start + room.total_bytes])
        start += room.total_bytes
    return whole, planes
