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
    def __eq__(self, other: "Operand") -> Flags: ...  # type: ignore[override]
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
    elapsed: int  # since the last frame that was learnt from, in microseconds as all times are
    exposure_change: int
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
    scale: int  # pairs over which an edge is measured: blur is wider in a larger picture
    max_shake_px: int
    samples: Ints  # band and column of each sample block

    # Settings, in fixed point.
    follows_paper: int
    ranks: int
    first_precision: int
    absorb_time: int
    seldom: int  # the time between updates of weights that barely move
    dither_period: int
    dither_step: int
    luma_limit: int
    chroma_limit: int
    foreground_p: int
    min_area: int  # in pairs
    cleans_up: int
    boundary: Shorts
    lowest_boundary: int
    watched: Bits  # inside the picture and not ignored
    inner: Bits  # far enough inside the picture to have gradients

    # What is kept between frames.
    frames: int
    clock: int
    turn_times: Longs  # of the last four frames
    clusters: Shorts
    noise: Shorts
    seen: Bytes
    mask: Bits
    near_mask: Bits
    spared: Bits  # in the mask since before the light changed
    keenness: Shorts
    keenness_cap: Shorts
    keenness_in_light: int  # a cap for the whole picture
    has_mask: int
    shake_x: int
    shake_y: int
    smoothing: int
    grain_time: int
    settling: int  # the time left

    # This frame's rates, for one turn of a row.
    span: int
    follow_rate: int
    noise_rate: int
    weight_rate: int
    seldom_weight_rate: int
    covered_noise_rate: int
    absorb_rate: int
    settle_rate: int
    keenness_fall: int
    keenness_rise: int
    dither: int

    # What one step hands to the next.
    gain: int
    veil: int  # what fog or glare adds to every level, on the centroids' scale
    luma_damping: int
    chroma_damping: int
    probed: Bytes  # one row's pixels
    gathered: Bytes  # one block's pixels, from the edge of the picture
    clear_count: int  # of the samples that show only background
    clear_blocks: Ints
    clear_levels: Bytes
    measures: Shorts
    other_measures: Shorts
    fetched: Bytes  # one a tile
    stirred: Bits  # changed since the last frame
    lately_stirred: Bits  # or the frame before: a camera may send one picture twice
    woken: Bits  # one row a band
    active: Ints  # the top block of each active tile, in row order
    active_count: int
    first_block: int  # the rows of the active tiles and a band more each way: bit planes are
    end_block: int  # worked on only there
    raw_blocks: Ints  # those of the active tiles that have foreground: each block, and its top
    raw_count: int
    to_update: Ints  # blocks whose clusters need the full update, and their unmatched pairs
    evidence: Bytes
    raw: Bits
    spare: Bits
    frame_luma: Shorts
    frame_colour: Shorts
    model_luma: Shorts
    model_colour: Shorts
    new_edges: Bits
    kept_edges: Bits
    kept_minus_lost: int
    displaced: Bits
    solid: Bits
    ghosts: Bits
    walls: Bits
    walled_above: Bits
    walled_below: Bits
    walled_left: Bits
    walled_right: Bits
    enclosed_area: int  # in pairs, as is the part of it that is away from the last mask
    fresh_area: int
    parents: Ints
    regions: Ints
    region_count: int

    # Results.
    runs: Ints
    run_count: int
    blobs: Longs
    blob_count: int
    is_learning: int
    is_quiet: int
    p_values: Shorts
    z_values: Shorts


State._fields_ = [(name, ctypes.c_int64) for name in State.__annotations__]
