"""One frame's way through the kernels. `run` is the only function that Python calls."""

from segcore.kernels import clusters, evidence, learning, regions, runs
from segcore.kernels.edges import find_new_edges
from segcore.kernels.enclosure import keep_enclosed
from segcore.kernels.frame import fetch_block, seen_pairs
from segcore.kernels.language import kernel
from segcore.kernels.light_survey import survey_light
from segcore.kernels.morphology import block_count, clear, dilate, erode
from segcore.kernels.relight import relight
from segcore.kernels.shake import find_shake
from segcore.kernels.vectors import spread, store, to_bits
from segcore.layout import CLEAN_UP, INSPECT, LANES, SEGMENT, TILE_ROWS
from segcore.state import State

CLOSE = 1
CLOSE_AFTER = 0
OPEN = 0


@kernel
def _start(s: State) -> None:
    """The first frame is the background."""
    for row in range(s.bands * TILE_ROWS):
        for column in range(s.columns):
            fetch_block(s, row, column)
            block = row * s.pitch + column
            clusters.restart(s, block, seen_pairs(s, block))


@kernel
def _classify_as_paper(s: State) -> None:
    rate = spread(s.weight_rate)
    for row in range(s.height):
        for column in range(s.columns):
            fetch_block(s, row, column)
            block = row * s.pitch + column
            matched = clusters.update(s, block, seen_pairs(s, block), rate, rate)
            foreground = clusters.weight_above(s, block, matched) > s.foreground_p
            s.raw[block] = to_bits(foreground) & s.watched[block]


@kernel
def _classify(s: State) -> None:
    for tile in range(0, s.bands * s.pitch, LANES):
        store(s.fetched, tile, 0)
    find_shake(s)
    if survey_light(s):
        relight(s)
    learning.measure_unrest(s)
    evidence.find_active_tiles(s)
    clear(s.raw, block_count(s))
    evidence.decide(s)


@kernel
def _clean_up(s: State) -> None:
    """From `raw` to `mask`, runs and regions."""
    is_default = s.task == SEGMENT
    if is_default and CLOSE:  # the neighbourhood sums have already done an opening's work
        dilate(s, s.raw, s.spare)
        erode(s, s.spare, s.raw)
    if is_default:
        clear(s.edges, block_count(s))
        find_new_edges(s)
        keep_enclosed(s)
    if is_default and CLOSE_AFTER:
        dilate(s, s.raw, s.spare)
        erode(s, s.spare, s.raw)
    if (is_default and OPEN) or (s.tidy and not is_default):
        erode(s, s.raw, s.spare)
        dilate(s, s.spare, s.raw)
    runs.find_runs(s, s.raw)
    if s.tidy:
        runs.fill_holes(s)
    runs.label_runs(s)
    regions.measure_regions(s)
    regions.judge_regions(s, is_default)
    clear(s.mask, block_count(s))
    clear(s.from_left, block_count(s))
    if regions.publish_regions(s):
        dilate(s, s.from_left, s.spare)
        learning.take_dismissed(s)
    dilate(s, s.mask, s.near_mask)


@kernel
def _inspect(s: State) -> None:
    """Fill in P and the neighbourhood sums for the whole picture, changing nothing else."""
    for row in range(s.bands * TILE_ROWS):
        for block in range(row * s.pitch, row * s.pitch + s.columns):
            matched = clusters.match(s, block, seen_pairs(s, block))
            store(s.p_values, block * LANES, clusters.weight_above(s, block, matched))
            evidence.weigh_block(s, block, 0)
    for band in range(s.bands):
        for top in range(band * TILE_ROWS * s.pitch, band * TILE_ROWS * s.pitch + s.columns):
            sums = evidence.neighbourhood_sums(s, top)
            for row in range(TILE_ROWS):
                store(s.z_values, (top + row * s.pitch) * LANES, sums[row])
    for block in range(block_count(s)):
        evidence.forget_block(s, block)


@kernel
def run(s: State) -> None:
    if s.task == INSPECT:
        _inspect(s)
        return
    s.run_count = s.region_count = s.relit_tiles = 0
    if s.task != CLEAN_UP and s.frames == 0:
        _start(s)
    elif s.task == SEGMENT:
        _classify(s)
    elif s.task != CLEAN_UP:
        _classify_as_paper(s)
    if s.task != SEGMENT or s.active_count:
        _clean_up(s)
    if s.task == SEGMENT and s.frames:
        learning.learn(s)
    s.frames += 1
