"""The sample blocks, spread over the picture, on which whole-picture changes are measured."""

from segcore.kernels.clusters import centroid, cluster_at
from segcore.kernels.frame import frame_levels, probe_row, store_levels, stored_pairs
from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import distance, load, spread, store, total, where
from segcore.layout import LANES, ONE, SAMPLES
from segcore.state import Lanes, Pairs, Shorts, State

LOWEST, HIGHEST = -1024, 3071  # of any measure


@kernel
def sample_place(s: State, sample: int) -> tuple[int, int]:
    """Row and column. The row is a probe row, which has to be brought into the cache anyway."""
    return probe_row(s, s.samples[2 * sample]), s.samples[2 * sample + 1]


@stage
def take_samples(s: State) -> None:
    """List the samples that have nothing foreground or ignored in them, and copy their pixels."""
    s.clear_count = 0
    for sample in range(SAMPLES):
        row, column = sample_place(s, sample)
        block = row * s.pitch + column
        if s.watched[block] & ~s.near_mask[block] == 0xFFFF:
            s.clear_blocks[s.clear_count] = block
            store_levels(s.clear_levels, s.clear_count, frame_levels(s, row, column))
            s.clear_count += 1


@kernel
def clear_sample(s: State, number: int) -> tuple[int, Pairs]:
    """Its block, and the frame there."""
    return s.clear_blocks[number], stored_pairs(s.clear_levels, number)


@kernel
def luma_distance(s: State, block: int, pairs: Pairs) -> Lanes:
    """From the background, in eighths of a level."""
    model = centroid(s, cluster_at(s, block, 0))
    return (distance(pairs[0], model[0]) >> 4) + (distance(pairs[1], model[1]) >> 4)


@kernel
def off_mean(values: Lanes) -> Lanes:
    return values - total(values >> 4)


@stage
def quantile_exceeds(values: Shorts, count: int, percent: int, limit: int) -> bool:
    """Whether fewer than `percent` of the first `count` values are within `limit`."""
    store(values, count, ONE)
    within = spread(0)
    for at in range(0, count, LANES):
        within += where(load(values, at) <= limit, 1, 0)
    return 100 * total(within) < percent * count


@stage
def quantile(values: Shorts, count: int, percent: int) -> int:
    """The lowest value that at least `percent` of the first `count` values don't exceed."""
    low, high = LOWEST, HIGHEST
    while low < high:
        middle = (low + high) >> 1
        if quantile_exceeds(values, count, percent, middle):
            low = middle + 1
        else:
            high = middle
    return low
