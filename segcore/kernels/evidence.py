"""The Bayes decision: z-values, summed over a neighbourhood, against a boundary set by the prior.

docs/algorithm.md derives it.
"""

from segcore.kernels.calm import keenness, magnified
from segcore.kernels.clusters import cluster_at, deviations
from segcore.kernels.edges import note_tones
from segcore.kernels.frame import fetch_tile, prefetch_block, seen_pairs, tile_place
from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import (
    any_of,
    count_bits,
    least,
    load,
    most,
    prefetch,
    store,
    times_fraction,
    to_bits,
    to_flags,
    where,
)
from segcore.layout import (
    ACTIVE,
    BACKGROUND_WEIGHT,
    EVIDENCE_ONE,
    FRAME_BLOCK,
    LANES,
    ONE,
    TILE_ROWS,
    WEIGHT,
)
from segcore.state import Flags, Lanes, Pairs, State

EVIDENCE_CAP = 64
LAST_MASK_BONUS = 8
TILES_AHEAD = 2


@kernel
def has_other_backgrounds(s: State, block: int) -> bool:
    return any_of(load(s.clusters, cluster_at(s, block, 0) + WEIGHT) <= ONE - BACKGROUND_WEIGHT)


@kernel
def nearest_background(s: State, block: int, pairs: Pairs) -> tuple[Lanes, Lanes, Flags]:
    """Luma and chroma z from the nearest background cluster, and where that is the heaviest."""
    luma, chroma = deviations(s, block, 0, pairs)
    is_heaviest = to_flags(-1)
    for rank in range(1, s.ranks if has_other_backgrounds(s, block) else 1):
        is_background = load(s.clusters, cluster_at(s, block, rank) + WEIGHT) >= BACKGROUND_WEIGHT
        if not any_of(is_background):
            break
        other_luma, other_chroma = deviations(s, block, rank, pairs)
        nearer = is_background & (most(other_luma, other_chroma) < most(luma, chroma))
        luma, chroma = where(nearer, other_luma, luma), where(nearer, other_chroma, chroma)
        is_heaviest &= ~nearer
    return luma, chroma, is_heaviest


@kernel
def length(luma: Lanes, chroma: Lanes) -> Lanes:
    """Nearly the root of the sum of their squares."""
    return most(luma, chroma) + (least(luma, chroma) >> 2)


@kernel
def combined_z(s: State, top: int, luma: Lanes, chroma: Lanes) -> Lanes:
    luma = magnified(luma, times_fraction(keenness(s, top), s.luma_damping))
    return length(luma, times_fraction(chroma, s.chroma_damping))


@kernel
def weigh_block(s: State, block: int, last_mask: int, top: int) -> None:
    luma, chroma, _ = nearest_background(s, block, seen_pairs(s, block))
    capped = least(combined_z(s, top, luma, chroma) >> 3, EVIDENCE_CAP)
    store(s.evidence, block * LANES, capped + where(to_flags(last_mask), LAST_MASK_BONUS, 0))


@kernel
def forget_block(s: State, block: int) -> None:
    """Between frames the evidence plane holds z = 1, which is what background gives."""
    store(s.evidence, block * LANES, EVIDENCE_ONE)


@kernel
def _across(s: State, block: int) -> Lanes:
    at = block * LANES
    return load(s.evidence, at - 1) + (load(s.evidence, at) << 1) + load(s.evidence, at + 1)


@kernel
def neighbourhood_sums(s: State, top: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """For each row of a tile, the evidence of five rows of three pairs weighted 1, 2, 1."""
    step = s.pitch
    above, above_2 = _across(s, top - step), _across(s, top - 2 * step)
    first, second = _across(s, top), _across(s, top + step)
    third, fourth = _across(s, top + 2 * step), _across(s, top + 3 * step)
    below, below_2 = _across(s, top + 4 * step), _across(s, top + 5 * step)
    middle = first + second + third + fourth
    return (
        middle - fourth + above + above_2,
        middle + above,
        middle + below,
        middle - first + below + below_2,
    )


@kernel
def _prefetch_tile(s: State, top: int) -> None:
    band, column = tile_place(s, top)
    for row in range(band * TILE_ROWS, (band + 1) * TILE_ROWS):
        prefetch_block(s, row, column)
        prefetch(s.seen, (row * s.pitch + column) * FRAME_BLOCK)
        prefetch(s.boundary, (row * s.pitch + column) * LANES)


@stage
def _weigh_active_tiles(s: State) -> None:
    for tile in range(s.active_count):
        if tile + TILES_AHEAD < s.active_count:
            _prefetch_tile(s, s.active[tile + TILES_AHEAD])
        top = s.active[tile]
        band, column = tile_place(s, top)
        fetch_tile(s, band, column)
        s.fetched[band * s.pitch + column] = ACTIVE
        for row in range(TILE_ROWS):
            block = top + row * s.pitch
            weigh_block(s, block, s.mask[block], top)
            note_tones(s, block)


@stage
def decide(s: State) -> int:
    """Set `raw`, which is clear, to the foreground, and list its blocks. Returns its pairs."""
    _weigh_active_tiles(s)
    s.raw_count = 0
    for tile in range(s.active_count):
        sums = neighbourhood_sums(s, s.active[tile])
        for row in range(TILE_ROWS):
            block = s.active[tile] + row * s.pitch
            s.raw[block] = to_bits(sums[row] > load(s.boundary, block * LANES))
            s.raw_blocks[2 * s.raw_count] = block
            s.raw_blocks[2 * s.raw_count + 1] = s.active[tile]
            s.raw_count += s.raw[block] != 0
    for tile in range(s.active_count):
        for row in range(TILE_ROWS):
            forget_block(s, s.active[tile] + row * s.pitch)
    found = 0
    for listed in range(s.raw_count):
        found += count_bits(s.raw[s.raw_blocks[2 * listed]])
    return found
