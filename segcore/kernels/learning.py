"""How fast the default detector learns each pair, and why.

Background learns at the full rates, and what is out of line in a calm place at a quarter of them.
Under foreground the centroid stands still and the rest is slow, with three ways out so that nothing
stays foreground for ever:
- a still object gains weight as a cluster of its own, and in the end counts as background;
- a pair that keeps changing among the tones around it is moving background: its noise is learnt;
- while the light settles, whatever is still is learnt at once.
"""

from segcore.kernels.calm import adapt_keenness, find_doubt
from segcore.kernels.clock import advance_clock, is_weighing_due, learns_every_row, set_rates
from segcore.kernels.clusters import (
    NEW_WEIGHT,
    adapt_centroid,
    cluster_at,
    prefetch_cluster,
    update,
)
from segcore.kernels.evidence import nearest_background
from segcore.kernels.frame import (
    fetch_all,
    probe_row,
    read_row,
    seen_pairs,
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
from segcore.state import Flags, State

# One outlier may at most count as this much noise.
Z_CAP = 384
COVERED_Z_CAP = 256
QUIET_TURN = 3 * SECOND // 2  # a row of a quiet tile learns no more often than this


@stage
def _update_clusters(s: State, listed: int) -> None:
    for at in range(0, 2 * listed, 2):
        block, unmatched = s.to_update[at], s.to_update[at + 1]
        covered = s.near_mask[block]
        rate = s.weight_rate if unmatched & ~covered else s.seldom_weight_rate
        covered_rate = s.absorb_rate if is_weighing_due(s, block) else 0
        weight_rates = where(to_flags(covered), covered_rate, rate)
        # The heaviest centroid has already followed, where it matched.
        centroid_rates = where(to_flags(unmatched), s.follow_rate, 0)
        update(s, block, seen_pairs(s, block), weight_rates, centroid_rates)


@kernel
def _list_for_update(s: State, block: int, is_heaviest: Flags, listed: int) -> int:
    """Weights that barely move, under foreground or where all is as usual, are seldom updated."""
    has_others = load(s.clusters, cluster_at(s, block, 0) + WEIGHT) < ONE - NEW_WEIGHT
    if not any_of(has_others | ~is_heaviest):
        return listed
    unmatched = to_bits(~is_heaviest)
    if not (unmatched & ~s.near_mask[block] or is_weighing_due(s, block)):
        return listed
    for rank in range(1, s.ranks):
        prefetch_cluster(s, block, rank)
    s.to_update[2 * listed], s.to_update[2 * listed + 1] = block, unmatched
    return listed + 1


@kernel
def _learn_block(s: State, block: int, top: int, is_quiet: bool, listed: int) -> int:
    """Adapt the heaviest cluster and the noise. Lists the block if its other clusters matter."""
    pairs = seen_pairs(s, block)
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
    adapt_centroid(s, cluster_at(s, block, 0), pairs, follow_rate, 0)
    luma, chroma = with_floors(s, block, luma, chroma)
    adapt_precision(s, block * NOISE_BLOCK + LUMA_PRECISION, least(luma, z_cap), noise_rate)
    adapt_precision(s, block * NOISE_BLOCK + CHROMA_PRECISION, least(chroma, z_cap), noise_rate)
    return _list_for_update(s, block, is_heaviest, listed)


@stage
def _learn_row(s: State, row: int) -> None:
    listed, first, first_top = 0, row * s.pitch, (row & -TILE_ROWS) * s.pitch
    for column in range(s.columns):
        listed = _learn_block(s, first + column, first_top + column, False, listed)
    _update_clusters(s, listed)


@stage
def _learn_active_tiles(s: State) -> None:
    listed = 0
    for tile in range(s.active_count):
        top = s.active[tile]
        listed = _learn_block(s, top + probe_row(s, 0) * s.pitch, top, False, listed)
    _update_clusters(s, listed)


@stage
def _learn_quiet_band(s: State, band: int) -> None:
    listed, first, first_top = 0, probe_row(s, band) * s.pitch, band * TILE_ROWS * s.pitch
    read_row(s, probe_row(s, band), s.seen, first)
    for column in range(s.columns):
        if s.fetched[band * s.pitch + column] != ACTIVE:
            listed = _learn_block(s, first + column, first_top + column, True, listed)
    _update_clusters(s, listed)


@stage
def learn(s: State) -> None:
    """Learn from the probe rows, or from every row when there is no time to take turns."""
    round_span = advance_clock(s)
    if learns_every_row(s):
        fetch_all(s)
        set_rates(s, s.elapsed, s.elapsed // TILE_ROWS)
        for row in range(s.bands * TILE_ROWS):
            _learn_row(s, row)
        return
    set_rates(s, round_span, s.elapsed)
    _learn_active_tiles(s)
    # Bands take turns too, and make up for it. At first the running means need every sample.
    rounds = min(QUIET_TURN, s.clock // 8) // max(round_span, 1000) + 1
    if min(s.luma_damping, s.chroma_damping) < ONE:  # the whole picture is on the move
        rounds = 1
    set_rates(s, rounds * round_span, rounds * s.elapsed)
    for band in range(s.bands - 1 - (s.frames >> 2) % rounds, -1, -rounds):  # the warmest first
        _learn_quiet_band(s, band)
