"""Learns each pair's noise, and measures the noise of the picture as a whole.

A pair's noise is the running mean of its distance from the background, plus a floor. It is kept
as a reciprocal, the precision, so that a z-value costs one multiplication.
"""

from segcore.kernels.clock import SETTLE, timer_step
from segcore.kernels.clusters import cluster_at
from segcore.kernels.evidence import nearest_background
from segcore.kernels.language import kernel, stage
from segcore.kernels.samples import (
    clear_sample,
    luma_distance,
    quantile,
    quantile_exceeds,
    sample_place,
)
from segcore.kernels.vectors import (
    largest,
    least,
    load,
    most,
    smallest,
    store,
    times_fraction,
    total,
)
from segcore.layout import (
    CHROMA_PRECISION,
    LANES,
    LEVEL_BITS,
    LUMA_PRECISION,
    NOISE_BLOCK,
    ONE,
    SAMPLES,
    Y1,
    Z_ONE,
)
from segcore.state import Lanes, Shorts, State

# Reflections and faint shadows grow with brightness, and no camera's noise shows them.
LUMA_FLOOR = 384
LUMA_FLOOR_PER_LEVEL = 2730
CHROMA_FLOOR_SHARE = 2 * ONE // 5
MIN_PRECISION, MAX_PRECISION = ONE // 128, ONE // 4
# Levels from the darkest tenth of the samples to the brightest tenth.
CLEAR_RANGE, VEILED_RANGE = 128, 64
UNLIT_BELOW = 48  # a dim picture is flat too, but nothing veils it
USUAL_MEAN_Z = 140
MAX_MEAN_Z = 4 * Z_ONE
# Mean luma distances, in eighths of a level. Smoothing divides white noise by about 2.5.
GRAINY_ABOVE = 56
GRAINY_SMOOTHED_ABOVE = 18


@kernel
def with_floors(s: State, block: int, luma_z: Lanes, chroma_z: Lanes) -> tuple[Lanes, Lanes]:
    """The z-values that learning drives to a mean of 1."""
    brightness = most(load(s.clusters, cluster_at(s, block, 0) + Y1) - s.veil, 0)
    luma_floor = times_fraction(brightness, LUMA_FLOOR_PER_LEVEL) + LUMA_FLOOR
    luma_floor >>= s.smoothing  # grain drowns what the floor is there to hide
    chroma_floor = times_fraction(luma_floor, CHROMA_FLOOR_SHARE)
    at = block * NOISE_BLOCK
    return (
        luma_z + times_fraction(load(s.noise, at + LUMA_PRECISION), luma_floor),
        chroma_z + times_fraction(load(s.noise, at + CHROMA_PRECISION), chroma_floor),
    )


@kernel
def adapt_precision(s: State, at: int, z: Lanes, rate: Lanes) -> None:
    """Scale the precision down when z is over 1 and up when under. z is at most 4."""
    precision = load(s.noise, at)
    precision += times_fraction(precision << 2, times_fraction((Z_ONE - z) << 6, rate))
    store(s.noise, at, least(most(precision, MIN_PRECISION), MAX_PRECISION))


@kernel
def _damping(mean_z: Shorts, count: int) -> int:
    if not quantile_exceeds(mean_z, count, 50, USUAL_MEAN_Z):
        return ONE
    return ONE * USUAL_MEAN_Z // quantile(mean_z, count, 50)


@stage
def measure_unrest(s: State) -> None:
    """When most of the picture is noisier than it was, as at a keyframe, discount every z."""
    count = 0
    for number in range(s.clear_count):
        block, pairs = clear_sample(s, number)
        luma, chroma, _ = nearest_background(s, block, pairs)
        luma, chroma = with_floors(s, block, luma, chroma)
        s.measures[count] = total(least(luma, MAX_MEAN_Z)) // LANES
        s.other_measures[count] = total(least(chroma, MAX_MEAN_Z)) // LANES
        count += s.measures[count] < MAX_MEAN_Z * 7 // 8  # beyond that it is an object
    s.luma_damping = s.chroma_damping = ONE
    if 8 * count >= SAMPLES:
        s.luma_damping = _damping(s.measures, count)
        s.chroma_damping = _damping(s.other_measures, count)


@stage
def measure_veil(s: State) -> None:
    """Fog and glare add light that casts no shadows. Counted as brightness, it would blind us."""
    for sample in range(SAMPLES):
        row, column = sample_place(s, sample)
        levels = load(s.clusters, cluster_at(s, row * s.pitch + column, 0) + Y1) >> LEVEL_BITS
        s.measures[sample], s.other_measures[sample] = smallest(levels), largest(levels)
    darkest = quantile(s.measures, SAMPLES, 10)
    flatness = CLEAR_RANGE - (quantile(s.other_measures, SAMPLES, 90) - darkest)
    span = CLEAR_RANGE - VEILED_RANGE
    lifted = min(max(2 * (darkest - UNLIT_BELOW), 0), darkest)
    s.veil = (lifted << LEVEL_BITS) * min(max(flatness, 0), span) // span


@stage
def measure_grain(s: State) -> None:
    """Smooth the frames while even the calmest parts of the picture are noisy, as at night."""
    count = s.clear_count
    for number in range(count):
        block, pairs = clear_sample(s, number)
        s.measures[number] = total(least(luma_distance(s, block, pairs), 1024)) // LANES
    limit = GRAINY_SMOOTHED_ABOVE if s.smoothing else GRAINY_ABOVE
    if 8 * count >= SAMPLES and quantile_exceeds(s.measures, count, 15, limit) != (s.smoothing > 0):
        s.grain_time += timer_step(s)
        if s.grain_time >= SETTLE:
            s.smoothing, s.grain_time = 1 - s.smoothing, 0
    else:
        s.grain_time = 0
