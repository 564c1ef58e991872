"""How fast the default detector learns each pair, and why.

Background learns at the full rates, and what is out of line in a calm place at a quarter of them.
 Under foreground the centroid stands still and the rest is
slow, with three ways out so that nothing stays foreground for ever:
- a still object gains weight as a cluster of its own, and in the end counts as background;
- a pair that keeps changing among the tones around it is moving background: its noise is learnt;
- for a moment after an upheaval of the light, whatever is still is learnt at once, unless it was
  in the mask before.
"""

from segcore.kernels.calm import note_doubt
from segcore.kernels.clock import SETTLE, WEIGHT, advance_clock, share_of_way, timer_step
from segcore.kernels.clusters import adapt_centroid, cluster_at, update
from segcore.kernels.evidence import nearest_background
from segcore.kernels.frame import fetch_tile, probe_row, seen_pairs
from segcore.kernels.language import kernel, stage
from segcore.kernels.morphology import block_count, dilate
from segcore.kernels.noise import adapt_precision, with_floors
from segcore.kernels.vectors import (
    least,
    load,
    most,
    spread,
    store,
    times_fraction,
    to_flags,
    where,
)
from segcore.layout import (
    CHROMA_PRECISION,
    GAIN_ONE,
    LANES,
    LUMA_PRECISION,
    MAX_RATE,
    NOISE_BLOCK,
    SECOND,
    TILE_ROWS,
)
from segcore.state import State

# One outlier may at most count as this much noise.
Z_CAP = 384
COVERED_Z_CAP = 256
# In a quiet tile the weights barely move, so they are brought up to date only this often.
QUIET_WEIGHING = 5 * SECOND // 2
UPHEAVAL_GAIN = GAIN_ONE // 4
UPHEAVAL_PERCENT = 15
FADE_GAIN = GAIN_ONE // 10


@kernel
def _learn_block(s: State, block: int, top: int, is_probe: bool, tile_weight_rate: int) -> None:
    pairs = seen_pairs(s, block)
    luma, chroma, is_heaviest = nearest_background(s, block, pairs)
    is_heaviest &= most(luma, chroma) <= s.luma_limit  # what is far off starts a cluster
    follow_rate = where(is_heaviest, s.follow_rate, 0)
    noise_rate, z_cap = spread(s.noise_rate), spread(Z_CAP)
    doubtful = note_doubt(s, top, block, times_fraction(luma, s.luma_damping), is_probe)
    follow_rate = where(doubtful, follow_rate >> 2, follow_rate)
    noise_rate = where(doubtful, noise_rate >> 2, noise_rate)
    weight_rate = spread(tile_weight_rate)
    if s.near_mask[block]:
        covered = to_flags(s.near_mask[block])
        restless = s.stirred[block] & s.displaced[block]
        held = to_flags(s.near_mask[block] & ~restless)
        follow_rate = where(covered, 0, follow_rate)
        weight_rate = where(covered, s.absorb_rate, weight_rate)
        noise_rate = where(held, s.covered_noise_rate, noise_rate)
        z_cap = where(held, COVERED_Z_CAP, z_cap)
    if s.settling:
        follow_rate = where(
            to_flags(s.stirred[block] | s.spared[block]), follow_rate, s.settle_rate
        )
    adapt_centroid(s, cluster_at(s, block, 0), pairs, follow_rate)
    luma, chroma = with_floors(s, block, luma, chroma)
    adapt_precision(s, block * NOISE_BLOCK + LUMA_PRECISION, least(luma, z_cap), noise_rate)
    adapt_precision(s, block * NOISE_BLOCK + CHROMA_PRECISION, least(chroma, z_cap), noise_rate)
    if tile_weight_rate:
        update(s, block, pairs, weight_rate, where(is_heaviest, 0, s.follow_rate))


@kernel
def _note_upheaval(s: State) -> None:
    """A big change of gain, or much new foreground through which the old edges still show."""
    gain_limit = UPHEAVAL_GAIN // 4 if s.settling else UPHEAVAL_GAIN
    # A lamp that fades up takes over the picture a little at a time, but moves the gain too.
    area = s.enclosed_area if abs(s.gain) > FADE_GAIN else s.fresh_area
    is_wide = 200 * area > UPHEAVAL_PERCENT * s.width * s.height
    if abs(s.gain) > gain_limit or (is_wide and s.kept_minus_lost > 0):
        s.settling = SETTLE
    else:
        s.settling = max(s.settling - timer_step(s), 0)


@stage
def note_spared(s: State) -> None:
    """Call while `mask` is still the last frame's. What is spared may creep by a pair a frame."""
    if s.settling:
        dilate(s, s.spared, s.spare)
    for at in range(0, block_count(s), LANES):
        store(s.spared, at, load(s.mask, at) & (load(s.spare, at) if s.settling else spread(-1)))


@stage
def learn(s: State) -> None:
    """Learn from the probe rows, or from every row when there is no time to take turns."""
    _note_upheaval(s)
    advance_clock(s)
    rare_weight_rate = min(share_of_way(max(QUIET_WEIGHING, s.span), WEIGHT), MAX_RATE)
    for band in range(s.bands):
        is_due = (s.clock + band * QUIET_WEIGHING // s.bands) % QUIET_WEIGHING < s.span
        quiet_rate = rare_weight_rate if is_due else 0
        for column in range(s.columns if s.learn_every_row else 0):
            fetch_tile(s, band, column)
        for row in range(band * TILE_ROWS, (band + 1) * TILE_ROWS):
            has_turn = s.learn_every_row or row == probe_row(s, band)
            for column in range(s.columns if has_turn else 0):
                is_woken = s.woken[band * s.pitch + column]
                _learn_block(
                    s,
                    row * s.pitch + column,
                    band * TILE_ROWS * s.pitch + column,
                    row == probe_row(s, band),
                    s.weight_rate if is_woken else quiet_rate,
                )
