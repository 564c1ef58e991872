"""Checks a caller's frame and points the kernels at it. This is what keeps them in bounds."""

import ctypes
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcore import layout as memory
from segcore.state import State

Plane: TypeAlias = NDArray[np.uint8]
Frame: TypeAlias = Plane | tuple[Plane, ...]
Layout: TypeAlias = Literal["yuyv", "uyvy", "i420", "grey", "bgr", "rgb"]

MAX_SIDE_PX = 8192

_BYTE = np.dtype(np.uint8)
# The kernels' name for each layout that is one array, and its bytes a pixel.
_PACKED = {
    "yuyv": (memory.YUYV, 2),
    "uyvy": (memory.UYVY, 2),
    "bgr": (memory.BGR, 3),
    "rgb": (memory.RGB, 3),
}
_NO_COLOUR = np.broadcast_to(np.full(MAX_SIDE_PX // 2, 128, np.uint8), (2, MAX_SIDE_PX // 2))
# Cameras and decoders pad rows to an aligned length. Any other width is some other picture.
_ROW_ALIGNMENT = 16
_MAX_PADDING_PX = 255
# In numpy's C interface an array's address follows the object's header. Asking numpy for it
# builds a dictionary, which with cold caches takes longer than a quiet frame's kernels.
_ADDRESS_OFFSET = object.__basicsize__
_word_at = ctypes.c_int64.from_address


def _is_padded(plane: Plane, shape: tuple[int, ...]) -> bool:
    return (
        plane.ndim == len(shape)
        and (plane.shape[0], *plane.shape[2:]) == (shape[0], *shape[2:])
        and 0 < plane.shape[1] - shape[1] <= _MAX_PADDING_PX
        and plane[0].size % _ROW_ALIGNMENT == 0
    )


def _checked(plane: object, name: str, shape: tuple[int, ...]) -> Plane:
    """`plane`, or a copy of it if the bytes in a row aren't adjacent."""
    if not isinstance(plane, np.ndarray) or plane.dtype != _BYTE:
        kind = plane.dtype if isinstance(plane, np.ndarray) else type(plane).__name__
        raise TypeError(f"{name} must be a numpy array of uint8, not {kind}")
    if plane.shape != shape and not _is_padded(plane, shape):
        is_colour = plane.shape == (*shape[:2], 3)
        hint = '; for a colour picture, give the layout "bgr" or "rgb"' if is_colour else ""
        raise ValueError(
            f"{name} must have the shape {shape}, or padded rows, not {plane.shape}{hint}"
        )
    return plane if plane.strides[1:] == (*shape[2:], 1) else plane.copy()


def _split_i420(frame: Frame, width: int, height: int) -> tuple[object, ...]:
    if isinstance(frame, tuple | list):
        if len(frame) != 3:
            raise ValueError(f"an i420 frame has three planes, not {len(frame)}")
        return frame
    whole = _checked(frame, "an i420 frame", (height * 3 // 2, width))
    if height % 2 or whole.shape[1] % 2:
        raise ValueError("an i420 frame in one array needs an even height and row length")
    chroma = whole[height:].reshape(2, height // 2, whole.shape[1] // 2)
    return whole[:height], chroma[0], chroma[1]


def _planes(frame: Frame, layout: str, width: int, height: int) -> tuple[Plane, ...]:
    if layout in _PACKED:
        return (_checked(frame, "the frame", (height, width, _PACKED[layout][1])),)
    if layout == "grey":
        return _checked(frame, "a grey frame", (height, width)), _NO_COLOUR, _NO_COLOUR
    if layout != "i420":
        raise ValueError(f"layout must be yuyv, uyvy, i420, grey, bgr or rgb, not {layout!r}")
    y, u, v = _split_i420(frame, width, height)
    chroma_shape = (height + 1) // 2, width // 2
    chroma = _checked(u, "the U plane", chroma_shape), _checked(v, "the V plane", chroma_shape)
    return _checked(y, "the Y plane", (height, width)), *chroma


class FramePointer:
    """A camera's frames all have one form, so a frame like the last needs no more checking."""

    def __init__(self, state: State) -> None:
        self._state: Any = state  # to Python its planes are addresses
        self._known_form: list[object] = []

    def point_at(self, frame: Frame, layout: str) -> object:
        """Aim the state at the frame. Keep what this returns alive while the kernels run."""
        planes = frame if type(frame) is tuple else (frame,)
        form: list[object] = [layout, planes is frame]
        for plane in planes:
            form += (plane.shape, plane.strides, plane.dtype) if type(plane) is np.ndarray else (0,)
        if form != self._known_form:
            planes = self._check(frame, layout, planes, form)
        state = self._state
        state.luma = _word_at(id(planes[0]) + _ADDRESS_OFFSET).value
        if len(planes) == 3:
            state.cb = _word_at(id(planes[1]) + _ADDRESS_OFFSET).value
            state.cr = _word_at(id(planes[2]) + _ADDRESS_OFFSET).value
        return planes

    def _check(
        self, frame: Frame, layout: str, given: tuple[object, ...], form: list[object]
    ) -> tuple[Plane, ...]:
        state = self._state
        planes = _planes(frame, layout, state.width, state.height)
        state.layout = _PACKED[layout][0] if layout in _PACKED else memory.PLANAR
        for name, plane in zip(("luma_stride", "cb_stride", "cr_stride"), planes, strict=False):
            setattr(state, name, plane.strides[0])
        is_used_as_given = all(
            ours is theirs and type(ours) is np.ndarray
            for ours, theirs in zip(planes, given, strict=False)
        )
        self._known_form = form if is_used_as_given else []
        return planes
