"""What a user can choose, and what it means in the kernels' fixed point."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Sensitivity = TypeVar("Sensitivity", float, NDArray[np.float32])

# The boundary at sensitivity 0.5, and how far it moves towards either end.
_MIDDLE_Z = 2.25
_Z_RANGE = 1.0


def z_boundary(sensitivity: Sensitivity) -> Sensitivity:
    """The smoothed z-value above which a pair away from the last mask becomes foreground.

    The log of the prior odds, and so this boundary, is linear in the sensitivity.
    """
    return _MIDDLE_Z + _Z_RANGE * (1 - 2 * sensitivity)


def require_within(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {value!r}")


def require_whole(name: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, int | np.integer):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    require_within(name, value, low, high)


@dataclass(frozen=True)
class Settings:
    """The default detector."""

    sensitivity: float = 0.5
    clusters: int = 3
    absorb_after_s: float = 60.0  # a still object becomes background after this long

    def __post_init__(self) -> None:
        require_within("sensitivity", self.sensitivity, 0, 1)
        require_whole("clusters", self.clusters, 2, 5)
        require_within("absorb_after_s", self.absorb_after_s, 1, 86400)


@dataclass(frozen=True)
class PaperSettings:
    """The segmenter as Butler, Bove and Sridharan describe it: fixed thresholds, fixed light."""

    clusters: int = 3
    luma_threshold: int = 20
    chroma_threshold: int = 20
    learning_shift: int = 9  # B: weights and centroids both learn at 1 / 2**B a frame
    foreground_p: float = 0.7
    min_area_px: int = 16
    clean_up: bool = True

    def __post_init__(self) -> None:
        require_whole("clusters", self.clusters, 2, 5)
        require_whole("luma_threshold", self.luma_threshold, 0, 127)
        require_whole("chroma_threshold", self.chroma_threshold, 0, 127)
        require_whole("learning_shift", self.learning_shift, 1, 14)
        require_within("foreground_p", self.foreground_p, 0, 0.999)
        require_whole("min_area_px", self.min_area_px, 0, 2**31)
