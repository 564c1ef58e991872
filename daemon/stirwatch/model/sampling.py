"""What calibration needs to know of a few seconds of pictures, from a file or a running camera."""

from msgspec import Struct

from segcore import z_boundary

BINS = 512
TOP_Z = 1.5 * z_boundary(0.0)  # the last bin takes all above it


class Sample(Struct, frozen=True):
    """Histograms have a row for the picture, then one for each zone. Ignored areas are left out."""

    zones: tuple[str, ...]
    sensitivity: float  # that of the picture, at the time
    frames: int  # none while the background is being learnt, or the camera is away
    pairs: list[list[int]]  # every pixel pair's z-value
    movers: list[list[int]]  # those in the masks of confirmed movers
    has_mover: bool
    has_detail: bool  # false of a covered lens, or of darkness
    has_changed: bool  # false of one picture, repeated
