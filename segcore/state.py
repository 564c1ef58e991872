"""The one structure that Python and the kernels share, and the types of what it points to."""

import ctypes
from typing import Protocol, TypeAlias


class Flags(Protocol):
    """Sixteen booleans."""

    def __and__(self, other: "Flags") -> "Flags": ...
    def __or__(self, other: "Flags") -> "Flags": ...
    def __invert__(self) -> "Flags": ...


class Lanes(Protocol):
    """Sixteen signed 16-bit integers. Arithmetic wraps."""

    def __add__(self, other: "Operand") -> "Lanes": ...
    def __sub__(self, other: "Operand") -> "Lanes": ...
    def __rsub__(self, other: int) -> "Lanes": ...
    def __mul__(self, other: "Operand") -> "Lanes": ...
    def __and__(self, other: "Operand") -> "Lanes": ...
    def __or__(self, other: "Operand") -> "Lanes": ...
    def __xor__(self, other: "Operand") -> "Lanes": ...
    def __lshift__(self, other: int) -> "Lanes": ...
    def __rshift__(self, other: int) -> "Lanes": ...
    def __invert__(self) -> "Lanes": ...
    def __abs__(self) -> "Lanes": ...
    def __lt__(self, other: "Operand") -> Flags: ...
    def __le__(self, other: "Operand") -> Flags: ...
    def __gt__(self, other: "Operand") -> Flags: ...
    def __ge__(self, other: "Operand") -> Flags: ...
    def __ne__(self, other: "Operand") -> Flags: ...  # type: ignore[override]


Operand: TypeAlias = Lanes | int
Pairs: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]  # Y1, Y2, Cb, Cr


class Plane(Protocol):
    """A bare pointer. Nothing checks an index, so `Workspace` allocates the margins."""

    def __getitem__(self, at: int) -> int: ...
    def __setitem__(self, at: int, value: int) -> None: ...


class Bytes(Plane, Protocol):
    """uint8"""


class Shorts(Plane, Protocol):
    """int16"""


class Bits(Plane, Protocol):
    """uint16: one bit a pair, one element a block."""


class Ints(Plane, Protocol):
    """int32"""


class Longs(Plane, Protocol):
    """int64"""


class State(ctypes.Structure):
    """Every field is 64 bits: a number, or the address of a plane."""

    task: int

    # The caller's frame, valid during one call.
    layout: int
    luma: Bytes  # the whole frame when it is packed
    cb: Bytes
    cr: Bytes
    luma_stride: int
    cb_stride: int
    cr_stride: int

    # Geometry.
    width: int
    height: int
    columns: int  # blocks in a row
    pitch: int
    bands: int
    rank_size: int  # elements between one rank of clusters and the next
    cell_shift: int  # a light cell is 2**cell_shift pixels square
    cells_across: int
    cells_down: int
    cell_pitch: int
    sample_count: int
    max_shake_px: int

    # Settings, in fixed point.
    ranks: int
    follow_rate: int
    noise_rate: int
    weight_rate: int
    absorb_rate: int
    dither: int
    learn_every_row: int
    warming_up: int
    exposure_change: int
    luma_limit: int
    chroma_limit: int
    foreground_p: int
    min_area: int  # in pairs
    tidy: int

    # What the kernels keep between frames.
    frames: int
    shake_x: int
    shake_y: int
    luma_damping: int
    chroma_damping: int
    foreground_area: int
    clusters: Shorts
    noise: Shorts
    boundary: Shorts
    seen: Bytes
    watched: Bits
    mask: Bits
    near_mask: Bits
    stirred: Bits

    # Scratch.
    evidence: Bytes
    raw: Bits
    spare: Bits
    dismissed: Bits
    edges: Bits
    from_above: Bits
    from_below: Bits
    from_left: Bits
    tones: Shorts
    tone_size: int
    overall_gain: int
    woken: Bits
    fetched: Bytes
    active: Ints
    active_count: int
    samples: Ints
    histogram: Ints
    column_sums: Shorts
    cell_gains: Shorts
    cell_spare: Shorts
    parents: Ints
    shadow_votes: Ints
    shadow_ratio: int

    # Results.
    runs: Ints
    run_count: int
    regions: Longs
    region_count: int
    relit_tiles: int
    p_values: Shorts
    z_values: Shorts


State._fields_ = [(name, ctypes.c_int64) for name in State.__annotations__]
