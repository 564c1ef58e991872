"""The paper's cluster model, sixteen pairs at a time: match, adapt, replace, normalise, sort."""

from segcore.kernels.language import kernel
from segcore.kernels.vectors import (
    add_saturating,
    any_of,
    distance,
    load,
    prefetch,
    spread,
    store,
    times_fraction,
    to_flags,
    where,
)
from segcore.layout import (
    CB,
    CHROMA_PRECISION,
    CLUSTER_BLOCK,
    CR,
    LANES,
    LUMA_PRECISION,
    NOISE_BLOCK,
    ONE,
    WEIGHT,
    Y1,
    Y2,
)
from segcore.state import Flags, Lanes, Operand, Pairs, State

NEW_WEIGHT = ONE // 100


@kernel
def cluster_at(s: State, block: int, rank: int) -> int:
    return rank * s.rank_size + block * CLUSTER_BLOCK


@kernel
def prefetch_cluster(s: State, block: int, rank: int) -> None:
    for field in range(0, CLUSTER_BLOCK, 2 * LANES):
        prefetch(s.clusters, cluster_at(s, block, rank) + field)


@kernel
def centroid(s: State, at: int) -> Pairs:
    model = s.clusters
    return load(model, at + Y1), load(model, at + Y2), load(model, at + CB), load(model, at + CR)


@kernel
def set_centroid(s: State, at: int, pairs: Pairs, chosen: Flags) -> None:
    y1, y2, cb, cr = centroid(s, at)
    store(s.clusters, at + Y1, where(chosen, pairs[0], y1))
    store(s.clusters, at + Y2, where(chosen, pairs[1], y2))
    store(s.clusters, at + CB, where(chosen, pairs[2], cb))
    store(s.clusters, at + CR, where(chosen, pairs[3], cr))


@kernel
def deviations(s: State, block: int, rank: int, pairs: Pairs) -> tuple[Lanes, Lanes]:
    """The luma and chroma Manhattan distances from a cluster, times each pair's precision."""
    y1, y2, cb, cr = centroid(s, cluster_at(s, block, rank))
    luma = add_saturating(distance(pairs[0], y1), distance(pairs[1], y2))
    chroma = add_saturating(distance(pairs[2], cb), distance(pairs[3], cr))
    return (
        times_fraction(luma, load(s.noise, block * NOISE_BLOCK + LUMA_PRECISION)),
        times_fraction(chroma, load(s.noise, block * NOISE_BLOCK + CHROMA_PRECISION)),
    )


@kernel
def _approach(value: Lanes, goal: Operand, rate: Lanes, dither: int) -> Lanes:
    """value + (goal - value) x rate. At a rate of 2**-B this is a rounded shift by B.

    The dither moves the rounding point from frame to frame, so small gaps close too.
    """
    return value + times_fraction(add_saturating(goal - value, dither), rate)


@kernel
def adapt_centroid(s: State, at: int, pairs: Pairs, rate: Lanes, dither: int) -> None:
    y1, y2, cb, cr = centroid(s, at)
    store(s.clusters, at + Y1, _approach(y1, pairs[0], rate, dither))
    store(s.clusters, at + Y2, _approach(y2, pairs[1], rate, dither))
    store(s.clusters, at + CB, _approach(cb, pairs[2], rate, dither))
    store(s.clusters, at + CR, _approach(cr, pairs[3], rate, dither))


@kernel
def match(s: State, block: int, pairs: Pairs) -> Lanes:
    """The rank of the heaviest cluster within both thresholds, or `s.ranks` for a miss."""
    matched = spread(s.ranks)
    for rank in range(s.ranks):
        luma, chroma = deviations(s, block, rank, pairs)
        in_use = load(s.clusters, cluster_at(s, block, rank) + WEIGHT) > 0
        fits = in_use & (luma <= s.luma_limit) & (chroma <= s.chroma_limit)
        matched = where(fits & (matched > rank), rank, matched)
        if not any_of(matched > rank):
            break
    return matched


@kernel
def weight_above(s: State, block: int, matched: Lanes) -> Lanes:
    """The paper's P: the weight of the clusters heavier than the match. A miss gives 1."""
    above = spread(0)
    for rank in range(s.ranks):
        above += where(matched > rank, load(s.clusters, cluster_at(s, block, rank) + WEIGHT), 0)
    return above


@kernel
def _replace_lightest(s: State, block: int, pairs: Pairs, missed: Flags) -> None:
    lightest = cluster_at(s, block, s.ranks - 1)
    old_weight = load(s.clusters, lightest + WEIGHT)
    set_centroid(s, lightest, pairs, missed)
    store(s.clusters, lightest + WEIGHT, where(missed, NEW_WEIGHT, old_weight))
    # Dividing by 1 - x is multiplying by (1 + x)(1 + x^2)(1 + x^4)(1 + x^8), as |x| < 1/2.
    lost = where(missed, old_weight - NEW_WEIGHT, 0)
    growth = lost
    for _ in range(3):
        lost = times_fraction(lost, lost)
        growth += lost + times_fraction(growth, lost)
    for rank in range(1, s.ranks):
        at = cluster_at(s, block, rank) + WEIGHT
        weight = load(s.clusters, at)
        store(s.clusters, at, weight + times_fraction(weight, growth))


@kernel
def _sort(s: State, block: int, matched: Lanes) -> Lanes:
    """Move the one cluster that gained weight up to its place, and return the match's new rank."""
    for rank in range(s.ranks - 1, 0, -1):
        lower, upper = cluster_at(s, block, rank), cluster_at(s, block, rank - 1)
        rises = load(s.clusters, lower + WEIGHT) > load(s.clusters, upper + WEIGHT)
        if any_of(rises):
            for field in range(0, CLUSTER_BLOCK, LANES):
                light, heavy = load(s.clusters, lower + field), load(s.clusters, upper + field)
                store(s.clusters, lower + field, where(rises, heavy, light))
                store(s.clusters, upper + field, where(rises, light, heavy))
            matched = where(rises & (matched == rank), rank - 1, matched)
    return matched


@kernel
def update(s: State, block: int, pairs: Pairs, weight_rate: Lanes, centroid_rate: Lanes) -> Lanes:
    """One step of the model. Returns the rank of the match, as `match` does."""
    matched = match(s, block, pairs)
    missed = matched >= s.ranks
    weight_rate = where(missed, 0, weight_rate)
    for rank in range(s.ranks):
        at = cluster_at(s, block, rank)
        hit = matched == rank
        weight = _approach(load(s.clusters, at + WEIGHT), where(hit, ONE, 0), weight_rate, s.dither)
        store(s.clusters, at + WEIGHT, weight)
        if any_of(hit):
            adapt_centroid(s, at, pairs, where(hit, centroid_rate, 0), s.dither)
    if any_of(missed):
        _replace_lightest(s, block, pairs, missed)
    # The heaviest takes the remainder, so rounding can never move the sum from 1.
    remainder = spread(ONE)
    for rank in range(1, s.ranks):
        remainder -= load(s.clusters, cluster_at(s, block, rank) + WEIGHT)
    store(s.clusters, cluster_at(s, block, 0) + WEIGHT, remainder)
    return _sort(s, block, matched)


@kernel
def restart(s: State, block: int, pairs: Pairs) -> None:
    """Make `pairs` the whole background, and mark the other clusters empty."""
    for rank in range(s.ranks):
        at = cluster_at(s, block, rank)
        set_centroid(s, at, pairs, to_flags(-1))
        store(s.clusters, at + WEIGHT, ONE if rank == 0 else 0)
