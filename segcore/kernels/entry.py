"""One frame's way through the kernels. `run` is the only function that Python calls."""

from segcore.kernels import calm, clusters, edges, evidence, light, noise, regions, runs, shadows
from segcore.kernels.clock import has_ticked, is_warming_up, is_young
from segcore.kernels.enclosure import keep_enclosed
from segcore.kernels.frame import fetch_all, forget_fetched, seen_pairs
from segcore.kernels.ghosts import learn_ghosts
from segcore.kernels.language import stage
from segcore.kernels.learning import learn
from segcore.kernels.morphology import block_count, clear, cover_bands, dilate, erode
from segcore.kernels.probe import find_active_tiles
from segcore.kernels.samples import take_samples
from segcore.kernels.shake import find_shake
from segcore.kernels.upheaval import note_upheaval
from segcore.kernels.vectors import load, spread, store, to_bits
from segcore.layout import (
    ABSORB,
    CLEAN_UP,
    GHOST,
    INSPECT,
    KEEN_ONE,
    LANES,
    OBJECT,
    SECOND,
    SEGMENT_IF_QUIET,
    TILE_ROWS,
)
from segcore.state import State

GHOST_SEARCH_INTERVAL = SECOND // 5
VEIL_INTERVAL = SECOND
SPECKS = 4  # a quiet frame may have this many times the least area, if none of it is an object


@stage
def _find_regions(s: State) -> None:
    runs.find_runs(s, s.raw)
    if s.cleans_up:
        runs.fill_holes(s)
    regions.measure_regions(s)


@stage
def _find_objects(s: State) -> bool:
    """Judge the regions of `raw`, and return whether any is an object or a ghost."""
    for plane in (s.new_edges, s.kept_edges, s.displaced, s.solid, s.spare):
        clear(s, plane)
    edges.compare_edges(s)
    dilate(s, s.spare, s.walls)
    keep_enclosed(s)
    # A closing. The neighbourhood sums have already done an opening's work.
    dilate(s, s.raw, s.spare)
    erode(s, s.spare, s.raw)
    _find_regions(s)
    return regions.reject_light_and_ghosts(s)


@stage
def _publish(s: State) -> None:
    regions.paint_regions(s, OBJECT, s.mask)
    if regions.paint_regions(s, GHOST, s.ghosts):
        learn_ghosts(s)
    if shadows.cut_shadows(s):
        runs.find_runs(s, s.spare)
        regions.measure_regions(s)
    regions.list_blobs(s)
    dilate(s, s.mask, s.near_mask)
    calm.cap_keenness(s)


@stage
def _learn_attached_ghosts(s: State) -> None:
    if regions.find_attached_ghosts(s):
        for at in range(s.first_block, s.end_block, LANES):
            for plane in (s.raw, s.mask):
                store(plane, at, load(plane, at) & ~load(s.ghosts, at))
        learn_ghosts(s)


@stage
def _segment(s: State) -> None:
    only_if_quiet = s.task == SEGMENT_IF_QUIET
    s.is_learning = is_warming_up(s)
    find_shake(s)
    take_samples(s)
    s.gain = light.measure_gain(s)
    if s.gain:
        if only_if_quiet:
            return
        light.relight(s, s.gain)
    if s.gain or s.settling or s.is_learning or has_ticked(s, VEIL_INTERVAL):
        noise.measure_veil(s)
    noise.measure_unrest(s)
    find_active_tiles(s)
    differing = evidence.decide(s)
    if s.has_mask and is_young(s) and has_ticked(s, GHOST_SEARCH_INTERVAL):
        _learn_attached_ghosts(s)
    # So few pairs can't make a region, even after the closing.
    found = 2 * differing >= s.min_area and _find_objects(s)
    if differing:
        clear(s, s.raw)
    s.is_quiet = differing < SPECKS * s.min_area and not (
        found or s.has_mask or s.gain or s.settling
    )
    if only_if_quiet and not s.is_quiet:
        return
    if not found:
        s.run_count = s.region_count = 0
    note_upheaval(s)  # while `mask` is still the last frame's
    if found or s.has_mask:
        _publish(s)
    s.has_mask = found
    noise.measure_grain(s)
    learn(s)
    calm.follow_light(s)
    s.is_quiet &= not s.is_learning
    s.frames += 1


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
    _find_regions(s)
    regions.list_blobs(s)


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
        _segment(s)
