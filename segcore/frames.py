"""Checks a caller's frame and points the kernels at it. This is what keeps them in bounds."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcore import layout as memory
from segcore.state import State

Plane: TypeAlias = NDArray[np.uint8]
Frame: TypeAlias = Plane | tuple[Plane, ...]
Layout: TypeAlias = Literal["yuyv", "uyvy", "i420", "grey"]

MAX_SIDE_PX = 8192

_BYTE = np.dtype(np.uint8)
_PACKED = {"yuyv": memory.YUYV, "uyvy": memory.UYVY}
_NO_COLOUR = np.broadcast_to(np.full(MAX_SIDE_PX // 2, 128, np.uint8), (2, MAX_SIDE_PX // 2))
# Cameras and decoders pad rows to an aligned length. Any other width is some other picture.
_ROW_ALIGNMENT = 16
_MAX_PADDING_PX = 255


def _address(plane: Plane) -> int:
    address: int = plane.__array_interface__["data"][0]  # `.ctypes` runs Python code
    return address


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
        raise ValueError(f"{name} must have the shape {shape}, or padded rows, not {plane.shape}")
    if plane.strides[1:] != ((2, 1) if len(shape) == 3 else (1,)):
        return plane.copy()
    return plane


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


def point_at(state: State, frame: Frame, layout: str) -> object:
    """Aim `state` at the frame. Keep what this returns alive while the kernels run."""
    width, height = state.width, state.height
    if layout in _PACKED:
        packed = _checked(frame, "the frame", (height, width, 2))
        state.layout = _PACKED[layout]
        state.luma, state.luma_stride = _address(packed), packed.strides[0]  # type: ignore[assignment]
        return packed
    if layout == "i420":
        y, u, v = _split_i420(frame, width, height)
        chroma_shape = (height + 1) // 2, width // 2
        chroma = _checked(u, "the U plane", chroma_shape), _checked(v, "the V plane", chroma_shape)
        planes = _checked(y, "the Y plane", (height, width)), *chroma
    elif layout == "grey":
        planes = _checked(frame, "a grey frame", (height, width)), _NO_COLOUR, _NO_COLOUR
    else:
        raise ValueError(f"layout must be yuyv, uyvy, i420 or grey, not {layout!r}")
    state.layout = memory.PLANAR
    state.luma, state.cb, state.cr = map(_address, planes)  # type: ignore[assignment]
    state.luma_stride, state.cb_stride, state.cr_stride = (plane.strides[0] for plane in planes)
    return planes
