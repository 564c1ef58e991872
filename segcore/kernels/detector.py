"""One frame's way through the default detector."""

from segcore.kernels import calm, edges, evidence, light, noise, regions, runs, shadows
from segcore.kernels.blobs import list_blobs
from segcore.kernels.clock import has_ticked, is_warming_up, is_young
from segcore.kernels.enclosure import keep_enclosed
from segcore.kernels.ghosts import learn_ghosts
from segcore.kernels.language import stage
from segcore.kernels.learning import learn
from segcore.kernels.morphology import clear, dilate, erode
from segcore.kernels.probe import find_active_tiles
from segcore.kernels.samples import take_samples
from segcore.kernels.shake import find_shake
from segcore.kernels.upheaval import note_upheaval
from segcore.kernels.vectors import load, store
from segcore.layout import (
    GHOST,
    LANES,
    OBJECT,
    SECOND,
    SEGMENT_IF_QUIET,
)
from segcore.state import State

GHOST_SEARCH_INTERVAL = SECOND // 5
VEIL_INTERVAL = SECOND
SPECKS = 4  # a quiet frame may have this many times the least area, if none of it is an object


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
    regions.find_regions(s)
    return regions.reject_light_and_ghosts(s)


@stage
def _publish(s: State) -> None:
    regions.paint_regions(s, OBJECT, s.mask)
    if regions.paint_regions(s, GHOST, s.ghosts):
        learn_ghosts(s)
    if shadows.cut_shadows(s):
        runs.find_runs(s, s.spare)
        regions.measure_regions(s)
    list_blobs(s)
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
def segment(s: State) -> None:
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
