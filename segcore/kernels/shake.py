"""Finds how far the camera has moved, in whole pixels, from a few sample blocks.

It walks downhill on the samples' distance from the background. What is left, under a pixel,
shows up as noise along edges and is learnt as such.
"""

from segcore.kernels.clusters import centroid, cluster_at
from segcore.kernels.frame import copy_block, seen_pairs
from segcore.kernels.language import kernel
from segcore.kernels.vectors import least, to_flags, total, where
from segcore.layout import LANES
from segcore.state import State

MISFIT_CAP = 640
STEADY_MISFIT = 40
REQUIRED_PERCENT = 85


@kernel
def _misfit(s: State, shift_x: int, shift_y: int) -> int:
    """Mean capped z of the samples' background pairs, had the picture moved by this much."""
    scratch = s.columns  # the first row's spare block
    misfit = 0
    for sample in range(s.sample_count):
        row, column = s.samples[2 * sample], s.samples[2 * sample + 1]
        block = row * s.pitch + column
        copy_block(s, 2 * LANES * column + shift_x, row + shift_y, scratch)
        pairs, model = seen_pairs(s, scratch), centroid(s, cluster_at(s, block, 0))
        luma = (abs(pairs[0] - model[0]) >> 4) + (abs(pairs[1] - model[1]) >> 4)
        misfit += total(where(to_flags(s.near_mask[block]), 0, least(luma, MISFIT_CAP)))
    return misfit


@kernel
def find_shake(s: State) -> None:
    unmoved = best = _misfit(s, 0, 0)
    x = y = 0
    if unmoved > STEADY_MISFIT * LANES * s.sample_count:
        if s.shake_x or s.shake_y:
            as_before = _misfit(s, s.shake_x, s.shake_y)
            if as_before < best:
                best, x, y = as_before, s.shake_x, s.shake_y
        step = 2
        while step:
            from_x, from_y = x, y
            for around in range(9):
                try_x, try_y = from_x + (around % 3 - 1) * step, from_y + (around // 3 - 1) * step
                if around != 4 and max(abs(try_x), abs(try_y)) <= s.max_shake_px:
                    misfit = _misfit(s, try_x, try_y)
                    if misfit < best:
                        best, x, y = misfit, try_x, try_y
            if x == from_x and y == from_y:
                step -= 1
    moved = 100 * best < REQUIRED_PERCENT * unmoved
    s.shake_x, s.shake_y = x * moved, y * moved
