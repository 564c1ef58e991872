"""The sample blocks, spread over the picture, on which whole-picture changes are measured."""

from segcore.kernels.clusters import centroid, cluster_at
from segcore.kernels.frame import probe_row, seen_pairs
from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import count_bits, load, to_bits, total
from segcore.layout import LANES
from segcore.state import Lanes, Shorts, State


@kernel
def sample_place(s: State, sample: int) -> tuple[int, int]:
    """Row and column. The row is a probe row, so it is in the cache and in `seen`."""
    return probe_row(s, s.samples[2 * sample]), s.samples[2 * sample + 1]


@kernel
def clear_sample(s: State, sample: int) -> int:
    """The sample's block, or -1 if any of it is foreground or ignored."""
    row, column = sample_place(s, sample)
    block = row * s.pitch + column
    return block if s.watched[block] & ~s.near_mask[block] == 0xFFFF else -1


@kernel
def luma_distance(s: State, seen_block: int, model_block: int) -> Lanes:
    """From the background, in eighths of a level."""
    pairs, model = seen_pairs(s, seen_block), centroid(s, cluster_at(s, model_block, 0))
    return (abs(pairs[0] - model[0]) >> 4) + (abs(pairs[1] - model[1]) >> 4)


@kernel
def off_mean(values: Lanes) -> Lanes:
    return values - total(values >> 4)


@stage
def quantile(values: Shorts, count: int, percent: int) -> int:
    """The lowest value that at least `percent` of the first `count` values don't exceed."""
    low, high = -1024, 3071
    while low < high:
        middle = (low + high) >> 1
        below = 0
        for at in range(0, count, LANES):
            below += count_bits(
                to_bits(load(values, at) <= middle) & ((1 << min(count - at, LANES)) - 1)
            )
        if 100 * below >= percent * count:
            high = middle
        else:
            low = middle + 1
    return low
