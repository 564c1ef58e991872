"""Allocates, once, all the memory that the kernels use, with the margins that they rely on."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcore import layout
from segcore.layout import LANES, TILE_ROWS
from segcore.planes import Room, allocate
from segcore.state import Bits, State

_WIDTH_AT_SCALE_1 = 320
_MAX_SCALE = 3
_GOLDEN_RATIO = 0.618
_MAX_SHAKE = 0.06  # of the width
_BIT_PLANES = [
    name for name, kind in State.__annotations__.items() if kind is Bits and name != "woken"
]


def _model_rooms(state: State) -> dict[str, Room]:
    """Planes that are used all over, and all that one frame hands on to the next."""
    grid, tiles = (state.bands * TILE_ROWS, state.pitch), (state.bands, state.pitch)
    picture = grid[0], state.pitch * LANES
    tones = Room(np.int16, picture, margin_rows=6 * state.scale)
    return {
        "clusters": Room(np.int16, (state.ranks, *grid, 5, LANES)),
        "noise": Room(np.int16, (*grid, layout.NOISE_BLOCK)),
        "seen": Room(np.uint8, (*grid, layout.FRAME_BLOCK)),
        "boundary": Room(np.int16, picture),
        "keenness": Room(np.int16, picture),
        "keenness_cap": Room(np.int16, grid),
        "evidence": Room(np.uint8, picture, margin_rows=2, fill=layout.EVIDENCE_ONE),
        **dict.fromkeys(("frame_luma", "frame_colour", "model_luma", "model_colour"), tones),
        **dict.fromkeys(_BIT_PLANES, Room(np.uint16, grid, margin_rows=3)),
        "woken": Room(np.uint16, tiles, margin_rows=1),
        "fetched": Room(np.uint8, tiles),
        "active": Room(np.int32, tiles),
        "turn_times": Room(np.int64, (TILE_ROWS,)),
        "samples": Room(np.int32, (layout.SAMPLES, 2)),
    }


def _scratch_rooms(state: State) -> dict[str, Room]:
    """Tables have room for a chequerboard, and a frame uses little of them."""
    rows, most_in_row = state.bands * TILE_ROWS, math.ceil(state.width / 4)
    most_runs, most_regions = rows * most_in_row + 1, rows // 2 * most_in_row
    return {
        "gathered": Room(np.uint8, (6 * LANES,)),
        "probed": Room(np.uint8, (state.columns, layout.FRAME_BLOCK)),
        "clear_blocks": Room(np.int32, (layout.SAMPLES,)),
        "clear_levels": Room(np.uint8, (layout.SAMPLES, layout.FRAME_BLOCK)),
        **dict.fromkeys(("measures", "other_measures"), Room(np.int16, (layout.SAMPLES,))),
        "raw_blocks": Room(np.int32, (rows * state.columns + 1, 2)),
        "to_update": Room(np.int32, (state.bands * state.columns, 2)),
        "runs": Room(np.int32, (most_runs, layout.RUN_FIELDS)),
        "parents": Room(np.int32, (most_runs,)),
        "regions": Room(np.int32, (most_regions, layout.REGION_FIELDS)),
        "blobs": Room(np.int64, (most_regions, layout.BLOB_FIELDS)),
        **dict.fromkeys(("p_values", "z_values"), Room(np.int16, (rows, state.pitch * LANES))),
    }


class Workspace:
    """Owns a `State` and the planes that it points to."""

    def __init__(self, width: int, height: int, ranks: int) -> None:
        self.state = state = State()
        self.address = ctypes.addressof(state)
        state.width, state.height, state.ranks = width, height, ranks
        state.columns = math.ceil(width / (2 * LANES))
        state.pitch = state.columns + 1
        state.bands = math.ceil(height / TILE_ROWS)
        state.scale = min(max(round(width / _WIDTH_AT_SCALE_1), 1), _MAX_SCALE)
        state.max_shake_px = round(_MAX_SHAKE * width)
        self._grid = state.bands * TILE_ROWS, state.pitch
        state.rank_size = math.prod(self._grid) * layout.CLUSTER_BLOCK

        self._model, model_planes = allocate(_model_rooms(state), is_dense=True)
        self.planes = model_planes | allocate(_scratch_rooms(state), is_dense=False)[1]
        for name, plane in self.planes.items():
            setattr(state, name, plane.ctypes.data)
        self._place_samples()
        inner = np.zeros((height, width // 2), np.bool_)
        inner[2 * state.scale : -2 * state.scale, state.scale : -state.scale] = True
        self.planes["inner"][:] = self.pack_bits(inner)

    def _place_samples(self) -> None:
        """Spread them evenly, clear of the sides, where a shifted block is slow to read."""
        state, samples, index = self.state, self.planes["samples"], np.arange(layout.SAMPLES)
        inner_columns = max(state.width // (2 * LANES) - 2, 1)
        samples[:, 0] = (index + 0.5) * state.bands / layout.SAMPLES
        samples[:, 1] = index * _GOLDEN_RATIO % 1 * inner_columns + (state.columns > 2)

    @cached_property
    def _saved_model(self) -> NDArray[np.uint8]:
        return np.empty_like(self._model)

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Whatever frames do within this block is taken back at its end."""
        state = bytes(self.state)
        np.copyto(self._saved_model, self._model)
        try:
            yield
        finally:
            ctypes.memmove(self.address, state, len(state))
            np.copyto(self._model, self._saved_model)

    def pack_bits(self, pairs: NDArray[np.bool_]) -> NDArray[np.uint16]:
        """One flag a pair, as a bit plane."""
        padded = np.zeros((self._grid[0], self._grid[1] * LANES), np.bool_)
        padded[: pairs.shape[0], : pairs.shape[1]] = pairs
        return np.packbits(padded, axis=1, bitorder="little").view(np.uint16)

    def picture_part(self, plane: NDArray[Any]) -> NDArray[Any]:
        """A plane of one value a pair, without its padding."""
        return plane[: self.state.height, : self.state.width // 2]
