"""`run` is the only function that Python calls. Here too are its tasks beside the default one."""

from segcore.kernels import calm, clusters, edges, evidence, regions
from segcore.kernels.blobs import list_blobs
from segcore.kernels.detector import segment
from segcore.kernels.frame import fetch_all, forget_fetched, seen_pairs
from segcore.kernels.ghosts import learn_ghosts
from segcore.kernels.language import stage
from segcore.kernels.morphology import block_count, cover_bands, dilate, erode
from segcore.kernels.vectors import spread, store, to_bits
from segcore.layout import (
    ABSORB,
    CLEAN_UP,
    INSPECT,
    KEEN_ONE,
    LANES,
    TILE_ROWS,
)
from segcore.state import State


@stage
def _segment_as_paper(s: State) -> None:
    rate = spread(s.weight_rate)
    s.dither = s.frames * s.dither_step % s.dither_period - s.dither_period // 2
    s.is_learning = False
    fetch_all(s)
    for row in range(s.height):
        for block in range(row * s.pitch, row * s.pitch + s.columns):
            edges.note_tones(s, block)
            matched = clusters.update(s, block, seen_pairs(s, block), rate, rate)
            foreground = clusters.weight_above(s, block, matched) > s.foreground_p
            s.raw[block] = to_bits(foreground) & s.watched[block]
    s.frames += 1


@stage
def _clean_up_as_paper(s: State) -> None:
    if s.cleans_up:
        erode(s, s.raw, s.spare)
        dilate(s, s.spare, s.raw)
    regions.find_regions(s)
    list_blobs(s)


@stage
def _start(s: State) -> None:
    """The first frame is the background."""
    fetch_all(s)
    for row in range(s.bands * TILE_ROWS):
        for block in range(row * s.pitch, row * s.pitch + s.columns):
            clusters.restart(s, block, seen_pairs(s, block))
            edges.note_tones(s, block)
            if row % TILE_ROWS == 0:
                store(s.keenness, block * LANES, KEEN_ONE)
    calm.cap_keenness(s)
    s.frames = s.is_learning = 1
    s.clock = 0
    s.keenness_in_light = KEEN_ONE
    for turn in range(TILE_ROWS):
        s.turn_times[turn] = 0


@stage
def _inspect(s: State) -> None:
    """Fill in P and the neighbourhood sums for the whole picture, changing nothing else."""
    for row in range(s.bands * TILE_ROWS):
        for block in range(row * s.pitch, row * s.pitch + s.columns):
            matched = clusters.match(s, block, seen_pairs(s, block))
            store(s.p_values, block * LANES, clusters.weight_above(s, block, matched))
            evidence.weigh_block(s, block, 0, block - row % TILE_ROWS * s.pitch)
    for band in range(s.bands):
        for top in range(band * TILE_ROWS * s.pitch, band * TILE_ROWS * s.pitch + s.columns):
            sums = evidence.neighbourhood_sums(s, top)
            for row in range(TILE_ROWS):
                store(s.z_values, (top + row * s.pitch) * LANES, sums[row])
    for block in range(block_count(s)):
        evidence.forget_block(s, block)


@stage
def run(s: State) -> None:
    if s.task == INSPECT:
        _inspect(s)
        return
    if s.task == ABSORB:
        learn_ghosts(s)
        return
    s.run_count = s.blob_count = s.gain = s.enclosed_area = s.fresh_area = s.is_quiet = 0
    cover_bands(s, 0, s.bands)
    if s.task == CLEAN_UP:
        _clean_up_as_paper(s)
        return
    forget_fetched(s)
    if s.frames == 0:
        _start(s)
    elif s.follows_paper:
        _segment_as_paper(s)
        _clean_up_as_paper(s)
    else:
        segment(s)
