"""Allocates, once, all the memory that the kernels use, with the margins that they rely on."""

import ctypes
import math
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from segcore import layout
from segcore.layout import LANES, TILE_ROWS
from segcore.state import Bits, State

_CACHE_LINE = 64
_WIDTH_AT_SCALE_1 = 320
_MAX_SCALE = 3
_GOLDEN_RATIO = 0.618
_MAX_SHAKE = 0.06  # of the width
# Large planes that a frame either doesn't write or doesn't hand on to the next.
_NOT_UNDONE = {
    "boundary",
    "p_values",
    "z_values",
    "evidence",
    "runs",
    "parents",
    "regions",
    "blobs",
}
_BIT_PLANES = [
    name for name, kind in State.__annotations__.items() if kind is Bits and name != "woken"
]


def _zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Pages that stay out of memory until they are written. numpy would ask for huge ones."""
    return np.frombuffer(mmap.mmap(-1, count * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE), dtype)


def _inner_pairs(rows: int, pairs: int, scale: int) -> NDArray[np.bool_]:
    inner = np.zeros((rows, pairs), np.bool_)
    inner[2 * scale : -2 * scale, scale:-scale] = True
    return inner


class Workspace:
    """Owns the planes that a `State` points to. Planes that Python reads are attributes."""

    def __init__(self, width: int, height: int, ranks: int) -> None:
        self.state = state = State()
        self.address = ctypes.addressof(state)
        self._planes: dict[str, NDArray[Any]] = {}
        self._copies: dict[str, NDArray[Any]] = {}
        state.width, state.height, state.ranks = width, height, ranks
        state.columns = math.ceil(width / (2 * LANES))
        state.pitch = state.columns + 1
        state.bands = math.ceil(height / TILE_ROWS)
        state.scale = min(max(round(width / _WIDTH_AT_SCALE_1), 1), _MAX_SCALE)
        state.max_shake_px = round(_MAX_SHAKE * width)
        self._grid = grid = state.bands * TILE_ROWS, state.pitch
        picture = grid[0], state.pitch * LANES
        state.rank_size = math.prod(grid) * layout.CLUSTER_BLOCK

        self.clusters = self._plane("clusters", np.int16, ranks, *grid, 5, LANES)
        self.noise = self._plane("noise", np.int16, *grid, layout.NOISE_BLOCK)
        self._plane("seen", np.uint8, *grid, layout.FRAME_BLOCK)
        self.boundary, self.p_values, self.z_values = (
            self._plane(name, np.int16, *picture) for name in ("boundary", "p_values", "z_values")
        )
        self._plane("evidence", np.uint8, *picture, margin_rows=2, fill=layout.EVIDENCE_ONE)
        for name in ("frame_luma", "frame_colour", "model_luma", "model_colour"):
            self._plane(name, np.int16, *picture, margin_rows=6 * state.scale)
        self.bits = {
            name: self._plane(name, np.uint16, *grid, margin_rows=3) for name in _BIT_PLANES
        }
        self.bits["inner"][:] = self.pack_bits(_inner_pairs(height, width // 2, state.scale))
        self._plane("woken", np.uint16, state.bands, state.pitch, margin_rows=1)
        self._plane("keenness", np.int16, *picture)
        self._plane("keenness_cap", np.int16, *grid)
        self._plane("raw_blocks", np.int32, *grid, 2)
        self._plane("to_update", np.int32, state.bands * state.columns, 2)
        self._plane("probed", np.uint8, state.columns, layout.FRAME_BLOCK)
        self._plane("gathered", np.uint8, 6 * LANES)
        self._plane("fetched", np.uint8, state.bands, state.pitch)
        self._plane("active", np.int32, state.bands * state.columns)
        self._plane("turn_times", np.int64, TILE_ROWS)
        self._allocate_samples()

        # Room for a chequerboard.
        most_runs = height * math.ceil(width / 4) + 1
        self.runs = self._plane("runs", np.int32, most_runs, layout.RUN_FIELDS)
        self._plane("parents", np.int32, most_runs)
        most_regions = math.ceil(height / 2) * math.ceil(width / 4)
        self._plane("regions", np.int32, most_regions, layout.REGION_FIELDS)
        self.blobs = self._plane("blobs", np.int64, most_regions, layout.BLOB_FIELDS)

    def _plane(
        self, name: str, dtype: DTypeLike, *shape: int, margin_rows: int = 0, fill: int = 0
    ) -> NDArray[Any]:
        """Allocate a plane with `margin_rows` rows, and two vectors more, before and after it."""
        margin, size = margin_rows * shape[-1] + 2 * LANES, math.prod(shape)
        memory = _zeros(size + 2 * margin + _CACHE_LINE, dtype)
        if fill:
            memory[:] = fill
        first = margin + -memory[margin:].ctypes.data % _CACHE_LINE // memory.itemsize
        plane = memory[first : first + size].reshape(shape)
        self._planes[name] = plane
        setattr(self.state, name, plane.ctypes.data)
        return plane

    def _allocate_samples(self) -> None:
        """Spread the samples evenly, clear of the sides, where a shifted block is slow to read."""
        state = self.state
        samples = self._plane("samples", np.int32, layout.SAMPLES, 2)
        inner_columns = max(state.width // (2 * LANES) - 2, 1)
        index = np.arange(layout.SAMPLES)
        samples[:, 0] = (index + 0.5) * state.bands / layout.SAMPLES
        samples[:, 1] = index * _GOLDEN_RATIO % 1 * inner_columns + (state.columns > 2)
        self._plane("clear_blocks", np.int32, layout.SAMPLES)
        self._plane("clear_levels", np.uint8, layout.SAMPLES, layout.FRAME_BLOCK)
        for name in ("measures", "other_measures"):
            self._plane(name, np.int16, layout.SAMPLES)

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Whatever frames do within this block is taken back at its end."""
        state = bytes(self.state)
        for name in self._planes.keys() - _NOT_UNDONE:
            if name not in self._copies:
                self._copies[name] = np.empty_like(self._planes[name])
            np.copyto(self._copies[name], self._planes[name])
        try:
            yield
        finally:
            ctypes.memmove(self.address, state, len(state))
            for name, copy in self._copies.items():
                np.copyto(self._planes[name], copy)

    def pack_bits(self, pairs: NDArray[np.bool_]) -> NDArray[np.uint16]:
        """One flag a pair, as a bit plane."""
        padded = np.zeros((self._grid[0], self._grid[1] * LANES), np.bool_)
        padded[: pairs.shape[0], : pairs.shape[1]] = pairs
        return np.packbits(padded, axis=1, bitorder="little").view(np.uint16)

    def picture_part(self, plane: NDArray[Any]) -> NDArray[Any]:
        """A plane of one value a pair, without its padding."""
        return plane[: self.state.height, : self.state.width // 2]
