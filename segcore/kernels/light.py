"""Follows changes of the whole picture's light: exposure, a lamp, the infrared switch.

The gain is the median, over the sample blocks, of the frame's ratio to the background. Surfaces
don't all change by that gain: highlights clip, shade stays shade, colours go. So each visible pair
moves towards the frame by anything from none to twice the gain, and only pairs that are hidden by
foreground get the gain itself.
"""

from segcore.kernels.clusters import centroid, cluster_at, set_centroid
from segcore.kernels.evidence import has_other_backgrounds
from segcore.kernels.frame import fetch_all, seen_pairs
from segcore.kernels.language import kernel, stage
from segcore.kernels.samples import clear_sample, off_mean, quantile, quantile_exceeds
from segcore.kernels.vectors import (
    add_saturating,
    count_bits,
    least,
    most,
    times_fraction,
    to_bits,
    to_flags,
    total,
    where,
)
from segcore.layout import GAIN_ONE, LEVEL_BITS, SAMPLES, TILE_ROWS
from segcore.state import Flags, Lanes, Pairs, State

BLACK = 16
WHITE = 255 << LEVEL_BITS
GREY = 128 << LEVEL_BITS
DARK_ALLOWANCE = 6  # levels that scale even at black, where ratios mean little
MAX_GAIN = 6 * GAIN_ONE
DEAD_BAND = GAIN_ONE // 64  # ordinary learning keeps up with less
TEXTURE = 4 << LEVEL_BITS


@kernel
def _brightness(centroids: Lanes) -> Lanes:
    """The levels that a change of light multiplies."""
    return most((centroids >> LEVEL_BITS) - BLACK, 0) + DARK_ALLOWANCE


@kernel
def _sample_gain(pairs: Pairs, model: Pairs) -> int:
    quarter_levels = total(((pairs[0] - model[0]) >> 5) + ((pairs[1] - model[1]) >> 5) + 1)
    light = total(_brightness(model[0]) + _brightness(model[1]))
    return min(max(quarter_levels * (GAIN_ONE // 4) // light, -GAIN_ONE), MAX_GAIN)


@kernel
def _shows_same_pattern(s: State) -> bool:
    textured = same = 0
    for number in range(s.clear_count):
        block, pairs = clear_sample(s, number)
        before, now = off_mean(centroid(s, cluster_at(s, block, 0))[0]), off_mean(pairs[0])
        marked = to_bits(abs(before) > TEXTURE)
        textured += count_bits(marked)
        same += count_bits(marked & to_bits((before ^ now) >= 0))
    return 4 * same >= 3 * textured


@stage
def measure_gain(s: State) -> int:
    """The change of light as a fraction of GAIN_ONE.

    It is 0 unless three samples in four show some of it, and the samples still show the
    background's pattern, which they don't when someone has stepped in front of the lens.
    """
    count, gains = s.clear_count, s.measures
    if 8 * count < SAMPLES:  # too little background is in view: take the camera's word
        return s.exposure_change
    for number in range(count):
        block, pairs = clear_sample(s, number)
        gains[number] = _sample_gain(pairs, centroid(s, cluster_at(s, block, 0)))
    is_brighter = quantile_exceeds(gains, count, 50, DEAD_BAND)
    if not is_brighter and quantile_exceeds(gains, count, 50, -DEAD_BAND - 1):
        return 0
    gain = quantile(gains, count, 50)
    if gain * s.exposure_change <= 0 and not _shows_same_pattern(s):
        return 0
    weaker = quantile(gains, count, 25 if is_brighter else 75)
    return gain if 16 * weaker * gain > gain * gain else 0


@kernel
def _amplify(levels: Lanes, gain: int) -> Lanes:
    """levels x gain on the centroids' scale, saturating at a change of 255 levels."""
    sixteenths = times_fraction(levels << 7, gain << 4)
    return least(most(sixteenths, -255 * 16), 255 * 16) << 3


@kernel
def _towards(value: Lanes, change: Lanes, goal: Lanes, down: Lanes, up: Lanes) -> Lanes:
    """Apply `change`, then move towards `goal` by at most `down` or `up`."""
    moved = most(add_saturating(value, change), 0)
    return least(moved + least(most(goal - moved, 0 - down), up), WHITE)


@kernel
def _relight_cluster(s: State, at: int, gain: int, pairs: Pairs, visible: Flags) -> None:
    y1, y2, cb, cr = centroid(s, at)
    change_1, change_2 = _amplify(_brightness(y1), gain), _amplify(_brightness(y2), gain)
    slack = where(visible, most(abs(change_1), abs(change_2)), 0)
    # Twice a large dimming would reach black, and so explain any dark object.
    down, chroma = slack >> (1 if gain < 0 else 0), slack >> 2
    relit = (
        _towards(y1, change_1, pairs[0], down, slack),
        _towards(y2, change_2, pairs[1], down, slack),
        _towards(cb, _amplify((cb - (GREY - 64)) >> LEVEL_BITS, gain), pairs[2], chroma, chroma),
        _towards(cr, _amplify((cr - (GREY - 64)) >> LEVEL_BITS, gain), pairs[3], chroma, chroma),
    )
    set_centroid(s, at, relit, to_flags(-1))


@stage
def relight(s: State, gain: int) -> None:
    fetch_all(s)
    for row in range(s.bands * TILE_ROWS):
        for block in range(row * s.pitch, row * s.pitch + s.columns):
            pairs, visible = seen_pairs(s, block), ~s.near_mask[block]
            for rank in range(s.ranks if has_other_backgrounds(s, block) else 1):
                _relight_cluster(s, cluster_at(s, block, rank), gain, pairs, to_flags(visible))
                visible = 0
