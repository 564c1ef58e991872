"""How fast the default detector learns each pair, and why.

Background learns at the full rates, and what is out of line in a calm place at a quarter of them.
Under foreground the centroid stands still and the rest is slow, with three ways out so that nothing
stays foreground for ever:
- a still object gains weight as a cluster of its own, and in the end counts as background;
- a pair that keeps changing among the tones around it is moving background: its noise is learnt;
- while the light settles, whatever is still is learnt at once.
"""

from segcore.kernels.calm import adapt_keenness, find_doubt
from segcore.kernels.clock import advance_clock, is_weighing_due, set_rates
from segcore.kernels.clusters import NEW_WEIGHT, adapt_centroid, cluster_at, update
from segcore.kernels.evidence import nearest_background
from segcore.kernels.frame import (
    fetch_all,
    frame_levels,
    probe_row,
    scaled,
    seen_pairs,
    store_levels,
)
from segcore.kernels.language import kernel, stage
from segcore.kernels.noise import adapt_precision, with_floors
from segcore.kernels.vectors import any_of, least, load, most, spread, to_bits, to_flags, where
from segcore.layout import (
    ACTIVE,
    CHROMA_PRECISION,
    LUMA_PRECISION,
    NOISE_BLOCK,
    ONE,
    SECOND,
    TILE_ROWS,
    WEIGHT,
)
from segcore.state import Flags, Pairs, State

# One outlier may at most count as this much noise.
Z_CAP = 384
COVERED_Z_CAP = 256
QUIET_TURN = 3 * SECOND // 4  # a row of a quiet tile learns no more often than this


@stage
def _update_clusters(s: State, block: int, weight_rate: int, unmatched: int) -> None:
    """The heaviest centroid has already followed, where it matched."""
    weight_rates = where(to_flags(s.near_mask[block]), s.absorb_rate, weight_rate)
    centroid_rates = where(to_flags(unmatched), s.follow_rate, 0)
    update(s, block, seen_pairs(s, block), weight_rates, centroid_rates)


@kernel
def _weigh(s: State, block: int, is_heaviest: Flags) -> None:
    """Where all matched the heaviest cluster, the others only fade. That can wait."""
    has_others = load(s.clusters, cluster_at(s, block, 0) + WEIGHT) < ONE - NEW_WEIGHT
    if not any_of(has_others | ~is_heaviest):
        return
    if any_of(~is_heaviest):
        _update_clusters(s, block, s.weight_rate, to_bits(~is_heaviest))
    elif is_weighing_due(s, block):
        _update_clusters(s, block, s.seldom_weight_rate, 0)


@kernel
def _learn_block(s: State, block: int, top: int, pairs: Pairs, is_quiet: bool) -> None:
    luma, chroma, is_heaviest = nearest_background(s, block, pairs)
    is_heaviest &= most(luma, chroma) <= s.luma_limit  # what is far off starts a cluster
    covered = 0 if is_quiet else s.near_mask[block]
    held = covered & ~(s.stirred[block] & s.displaced[block]) if covered else 0
    doubtful, is_calm = find_doubt(s, top, block, luma)
    adapt_keenness(s, top, doubtful, held)
    follow_rate = where(
        is_heaviest, where(doubtful & is_calm, s.follow_rate >> 2, s.follow_rate), 0
    )
    noise_rate, z_cap = where(doubtful & is_calm, s.noise_rate >> 2, s.noise_rate), spread(Z_CAP)
    if covered:
        follow_rate = where(to_flags(covered), 0, follow_rate)
        noise_rate = where(to_flags(held), s.covered_noise_rate, noise_rate)
        z_cap = where(to_flags(held), COVERED_Z_CAP, z_cap)
    if s.settling and not is_quiet:
        is_spared = to_flags(s.stirred[block] | s.spared[block])
        follow_rate = where(is_spared, follow_rate, s.settle_rate)
    adapt_centroid(s, cluster_at(s, block, 0), pairs, follow_rate)
    luma, chroma = with_floors(s, block, luma, chroma)
    adapt_precision(s, block * NOISE_BLOCK + LUMA_PRECISION, least(luma, z_cap), noise_rate)
    adapt_precision(s, block * NOISE_BLOCK + CHROMA_PRECISION, least(chroma, z_cap), noise_rate)
    _weigh(s, block, is_heaviest)


@stage
def _learn_fetched(s: State, block: int, top: int) -> None:
    _learn_block(s, block, top, seen_pairs(s, block), False)


@stage
def _learn_quiet_band(s: State, band: int) -> None:
    row = probe_row(s, band)
    for column in range(s.columns):
        if s.fetched[band * s.pitch + column] != ACTIVE:
            block, levels = row * s.pitch + column, frame_levels(s, row, column)
            store_levels(s.seen, block, levels)
            _learn_block(s, block, band * TILE_ROWS * s.pitch + column, scaled(levels), True)


@stage
def learn(s: State) -> None:
    """Learn from the probe rows, or from every row when there is no time to take turns."""
    round_span = advance_clock(s)
    if s.learns_every_row:
        fetch_all(s)
        set_rates(s, s.elapsed, s.elapsed // TILE_ROWS)
        for row in range(s.bands * TILE_ROWS):
            for block in range(row * s.pitch, row * s.pitch + s.columns):
                _learn_fetched(s, block, block - (row & (TILE_ROWS - 1)) * s.pitch)
        return
    set_rates(s, round_span, s.elapsed)
    for tile in range(s.active_count):
        _learn_fetched(s, s.active[tile] + probe_row(s, 0) * s.pitch, s.active[tile])
    # Bands take turns too, and make up for it. At first the running means need every sample.
    rounds = min(QUIET_TURN, s.clock // 8) // max(round_span, 1000) + 1
    set_rates(s, rounds * round_span, rounds * s.elapsed)
    for band in range(s.bands - 1 - (s.frames >> 2) % rounds, -1, -rounds):  # the warmest first
        _learn_quiet_band(s, band)
