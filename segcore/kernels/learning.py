"""How the default detector learns: the background, each pair's noise, and the picture's noise."""

from segcore.kernels.clusters import adapt_centroid, cluster_at, set_centroid, update
from segcore.kernels.evidence import nearest_background
from segcore.kernels.frame import fetch_tile, probe_row, seen_pairs
from segcore.kernels.language import kernel
from segcore.kernels.vectors import (
    least,
    load,
    most,
    store,
    times_fraction,
    to_flags,
    total,
    where,
)
from segcore.layout import (
    CHROMA_PRECISION,
    LANES,
    LUMA_PRECISION,
    NOISE_BLOCK,
    ONE,
    TILE_ROWS,
    Z_ONE,
)
from segcore.state import Lanes, Operand, State

FLOOR_BASE = 640
FLOOR_SLOPE = 2000
WARM_COVERED = 4
CHROMA_FLOOR = 768
NOISE_Z_CAP = 256
MIN_PRECISION = 256
USUAL_MEAN_Z = 140
MAX_MEAN_Z = 512
CATCH_UP = 4
QUIET_TURNS = 8
FOREGROUND_NOISE = 2


@kernel
def _luma_floor(s: State, block: int) -> Lanes:
    return times_fraction(load(s.clusters, cluster_at(s, block, 0)), FLOOR_SLOPE) + FLOOR_BASE


@kernel
def _with_floor(s: State, at: int, z: Lanes, floor: Operand) -> Lanes:
    """The z that noise learning drives to a mean of 1. The floor stops clean video going to 0."""
    return z + times_fraction(load(s.noise, at), floor)


@kernel
def _learn_noise(s: State, at: int, z: Lanes, floor: Operand, rate: Lanes) -> None:
    """Scale the precision down when z is over 1 and up when under: a mean without a division."""
    precision = load(s.noise, at)
    error = Z_ONE - least(_with_floor(s, at, z, floor), NOISE_Z_CAP)
    precision += times_fraction(precision << 2, times_fraction(error << 6, rate))
    store(s.noise, at, least(most(precision, MIN_PRECISION), ONE // 4))


@kernel
def _damping(s: State, first_bin: int, count: int) -> int:
    """1 / the median of the samples' mean z, where that is above the usual."""
    level = below = 0
    while 2 * below < count:
        below += s.histogram[first_bin + level]
        level += 1
    return ONE * USUAL_MEAN_Z // max(level * 4, USUAL_MEAN_Z)


@kernel
def measure_unrest(s: State) -> None:
    """When the whole picture is noisier than it was, as at a keyframe, discount every z at once."""
    bins = MAX_MEAN_Z // 4 + 1
    for level in range(2 * bins):
        s.histogram[level] = 0
    count = 0
    for sample in range(s.sample_count):
        band, column = s.samples[2 * sample] // TILE_ROWS, s.samples[2 * sample + 1]
        block = probe_row(s, band) * s.pitch + column
        if s.watched[block] & ~s.near_mask[block] != 0xFFFF:
            continue
        luma, chroma, _ = nearest_background(s, block, seen_pairs(s, block))
        luma = _with_floor(s, block * NOISE_BLOCK + LUMA_PRECISION, luma, _luma_floor(s, block))
        chroma = _with_floor(s, block * NOISE_BLOCK + CHROMA_PRECISION, chroma, CHROMA_FLOOR)
        s.histogram[total(least(luma, MAX_MEAN_Z)) // (4 * LANES)] += 1
        s.histogram[bins + total(least(chroma, MAX_MEAN_Z)) // (4 * LANES)] += 1
        count += 1
    if 8 * count < s.sample_count:
        count = 0
    s.luma_damping, s.chroma_damping = _damping(s, 0, count), _damping(s, bins, count)


@kernel
def _learn_block(s: State, block: int, weight_turns: int) -> None:
    pairs = seen_pairs(s, block)
    luma, chroma, is_heaviest = nearest_background(s, block, pairs)
    covered = to_flags(s.near_mask[block])
    rate = where(to_flags(s.dismissed[block]), min(s.follow_rate * CATCH_UP, ONE), s.follow_rate)
    follow_rate = where(is_heaviest & ~covered, rate, 0)
    adapt_centroid(s, cluster_at(s, block, 0), pairs, follow_rate)
    covered_rate = (
        s.noise_rate * WARM_COVERED // 8 if s.warming_up else s.absorb_rate * FOREGROUND_NOISE
    )
    noise_rate = where(covered, covered_rate, s.noise_rate)
    _learn_noise(s, block * NOISE_BLOCK + LUMA_PRECISION, luma, _luma_floor(s, block), noise_rate)
    _learn_noise(s, block * NOISE_BLOCK + CHROMA_PRECISION, chroma, CHROMA_FLOOR, noise_rate)
    if weight_turns:
        weight_rate = where(covered, s.absorb_rate, min(s.weight_rate * weight_turns, ONE // 4))
        update(s, block, pairs, weight_rate, where(is_heaviest, 0, s.follow_rate))


@kernel
def learn(s: State) -> None:
    """Learn from the probe rows, or from every row when frames are few."""
    for band in range(s.bands):
        quiet_turn = ((s.frames >> 2) + band) % QUIET_TURNS == 0
        first = band * TILE_ROWS if s.learn_every_row else probe_row(s, band)
        for column in range(s.columns):
            turns = 1 if s.woken[band * s.pitch + column] else QUIET_TURNS * quiet_turn
            if s.learn_every_row:
                fetch_tile(s, band, column)
            for row in range(first, first + (TILE_ROWS if s.learn_every_row else 1)):
                _learn_block(s, row * s.pitch + column, turns)


@kernel
def take_dismissed(s: State) -> None:
    """Make the frame the background wherever a region was found to be light or a ghost."""
    for tile in range(s.active_count):
        for row in range(TILE_ROWS):
            block = s.active[tile] + row * s.pitch
            chosen = s.spare[block] & ~s.mask[block]
            if chosen:
                set_centroid(s, cluster_at(s, block, 0), seen_pairs(s, block), to_flags(chosen))
