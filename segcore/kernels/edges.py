"""Finds edges that are in the frame but not in the background.

A change of light makes the background's edges stronger or weaker, and a ghost makes them vanish.
Neither draws an edge where there was none, or turns one round. An object does.
"""

from segcore.kernels.clusters import centroid, cluster_at
from segcore.kernels.frame import seen_pairs
from segcore.kernels.language import kernel
from segcore.kernels.vectors import least, load, most, store, times_fraction, to_bits, where
from segcore.layout import (
    CHROMA_PRECISION,
    LANES,
    LEVEL_BITS,
    LUMA_PRECISION,
    NOISE_BLOCK,
    TILE_ROWS,
)
from segcore.state import Lanes, Pairs, State

EDGE_Z = 160
CHROMA_EDGE_Z = 160
EDGE_SHARE = 6000
EDGE_GROWTH = 16
EDGE_FADE = 0
FRAME, MODEL = 0, 2  # each has a luma and a colour plane in `tones`


@kernel
def _store_tones(s: State, plane: int, block: int, pairs: Pairs) -> None:
    at = plane * s.tone_size + block * LANES
    store(s.tones, at, ((pairs[0] >> 1) + (pairs[1] >> 1)) >> (LEVEL_BITS - 1))
    store(s.tones, at + s.tone_size, (pairs[3] - pairs[2]) >> LEVEL_BITS)


@kernel
def note_tones(s: State, block: int) -> None:
    """Lay a block out row by row, so that its neighbours are plain loads."""
    _store_tones(s, FRAME, block, seen_pairs(s, block))
    _store_tones(s, MODEL, block, centroid(s, cluster_at(s, block, 0)))


@kernel
def _gradient(s: State, at: int, across: int, along: int) -> Lanes:
    """The difference across an edge, summed over three places along it."""
    after, before = at + across, at - across
    rise = load(s.tones, after - along) + load(s.tones, after) + load(s.tones, after + along)
    return (
        rise - load(s.tones, before - along) - load(s.tones, before) - load(s.tones, before + along)
    )


@kernel
def _novelty(s: State, at: int, across: int, along: int) -> Lanes:
    """How far the frame's gradient lies outside the range from none to twice the background's."""
    frame = _gradient(s, at + FRAME * s.tone_size, across, along)
    model = _gradient(s, at + MODEL * s.tone_size, across, along)
    faded, grown = (model * EDGE_FADE) >> 3, (model * EDGE_GROWTH) >> 3
    return most(frame - most(grown, faded), least(grown, faded) - frame)


@kernel
def _edge_z(s: State, at: int, precision: Lanes) -> Lanes:
    row = s.pitch * LANES
    novelty = most(_novelty(s, at, 1, row), _novelty(s, at, 2 * row, 1))
    depth = abs(load(s.tones, at + FRAME * s.tone_size) - load(s.tones, at + MODEL * s.tone_size))
    sharp = where(novelty > times_fraction(depth * 3, EDGE_SHARE), novelty, 0)
    return times_fraction(least(sharp, 700) * 43, precision)  # 43: a third, on the level scale


@kernel
def find_new_edges(s: State) -> None:
    """Set `edges` in the blocks that have foreground in `raw`."""
    for tile in range(s.active_count):
        for row in range(TILE_ROWS):
            block = s.active[tile] + row * s.pitch
            if s.raw[block]:
                noise, at = block * NOISE_BLOCK, block * LANES
                luma = _edge_z(s, at, load(s.noise, noise + LUMA_PRECISION))
                colour = _edge_z(s, at + s.tone_size, load(s.noise, noise + CHROMA_PRECISION))
                s.edges[block] = to_bits((luma > EDGE_Z) | (colour > CHROMA_EDGE_Z)) & s.raw[block]
