"""Finds how far the camera has moved, in whole pixels, from the sample blocks.

It walks downhill on the samples' distance from the background. What is left, under a pixel,
shows up as noise along edges and is learnt as such.
"""

from segcore.kernels.clusters import centroid, cluster_at
from segcore.kernels.frame import scaled
from segcore.kernels.language import kernel, stage
from segcore.kernels.pixels import read_any
from segcore.kernels.samples import luma_distance, off_mean, sample_place
from segcore.kernels.vectors import least, load, times_fraction, to_flags, total, where
from segcore.layout import LANES, LUMA_PRECISION, NOISE_BLOCK, SAMPLES
from segcore.state import Lanes, Pairs, State

MISFIT_CAP = 640  # so that an object in a sample can't outweigh the rest
STEADY_MISFIT = 40  # 5 levels a pair: below this there is nothing to look for
REQUIRED_PERCENT = 85


@kernel
def _shifted_sample(s: State, sample: int, x: int, y: int) -> tuple[int, Pairs]:
    """A sample's block, and the frame there if the picture had moved."""
    row, column = sample_place(s, sample)
    return row * s.pitch + column, scaled(read_any(s, 2 * LANES * column + x, row + y))


@kernel
def _background_total(s: State, block: int, values: Lanes) -> int:
    return total(where(to_flags(s.near_mask[block]), 0, least(values, MISFIT_CAP)))


@stage
def _misfit(s: State, x: int, y: int) -> int:
    misfit = 0
    for sample in range(SAMPLES):
        block, pairs = _shifted_sample(s, sample, x, y)
        misfit += _background_total(s, block, luma_distance(s, block, pairs))
    return misfit


@kernel
def _total_z(s: State, sample: int, x: int, y: int) -> int:
    """Of the sample's pattern, whatever its brightness: a change of light is not a shift."""
    block, pairs = _shifted_sample(s, sample, x, y)
    model = centroid(s, cluster_at(s, block, 0))
    quarter_change = ((pairs[0] - model[0]) >> 2) + ((pairs[1] - model[1]) >> 2)
    precision = load(s.noise, block * NOISE_BLOCK + LUMA_PRECISION)
    return _background_total(
        s, block, times_fraction(abs(off_mean(quarter_change)), precision << 2)
    )


@stage
def _everything_moved(s: State, x: int, y: int) -> bool:
    """Waves travel together too, but then the shift spoils the parts of the picture that don't."""
    better = worse = 0
    for sample in range(SAMPLES):
        unmoved, moved = _total_z(s, sample, 0, 0), _total_z(s, sample, x, y)
        better += 4 * moved < 3 * unmoved
        worse += 3 * moved > 4 * unmoved
    return 2 * worse < better


@stage
def find_shake(s: State) -> None:
    last_x, last_y = s.shake_x, s.shake_y
    s.shake_x = s.shake_y = 0
    unmoved = best = _misfit(s, 0, 0)
    if unmoved <= STEADY_MISFIT * LANES * SAMPLES:
        return
    x = y = 0
    step = 2 * s.scale
    while step:
        from_x, from_y = x, y
        for way in range(9):
            try_x, try_y = from_x + (way % 3 - 1) * step, from_y + (way // 3 - 1) * step
            if way == 4:  # the middle is known, so try the last frame's answer instead
                try_x, try_y = last_x, last_y
            if max(abs(try_x), abs(try_y)) <= s.max_shake_px:
                misfit = _misfit(s, try_x, try_y)
                if misfit < best:
                    best, x, y = misfit, try_x, try_y
        if x == from_x and y == from_y:
            step >>= 1
    if 100 * best < REQUIRED_PERCENT * unmoved and _everything_moved(s, x, y):
        s.shake_x, s.shake_y = x, y
