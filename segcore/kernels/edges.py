"""Compares the frame's edges with the background's, wherever there is foreground.

Light makes the background's edges stronger or weaker but *keeps* them. Something in front draws
*new* sharp edges, and hides old ones, which are *lost*. A ghost only loses them.
"""

from segcore.kernels.calm import keenness, magnified
from segcore.kernels.clock import learns_every_row
from segcore.kernels.clusters import centroid, cluster_at
from segcore.kernels.frame import probe_row, seen_pairs
from segcore.kernels.language import kernel, stage
from segcore.kernels.shadows import cannot_be_shade
from segcore.kernels.vectors import (
    count_bits,
    least,
    load,
    most,
    store,
    times_fraction,
    to_bits,
    where,
)
from segcore.layout import (
    CHROMA_PRECISION,
    LANES,
    LEVEL_BITS,
    LUMA_PRECISION,
    NEAR_BLACK,
    NOISE_BLOCK,
    ONE,
)
from segcore.state import Lanes, Operand, Pairs, Shorts, State

NEW_Z = 96
NEW_COLOUR_Z = 256
KEPT_Z = 160
LOST_Z = 160


@kernel
def _store_tones(luma: Shorts, colour: Shorts, block: int, pairs: Pairs) -> None:
    store(luma, block * LANES, ((pairs[0] >> 1) + (pairs[1] >> 1)) >> (LEVEL_BITS - 1))
    store(colour, block * LANES, (pairs[3] - pairs[2]) >> LEVEL_BITS)


@kernel
def note_tones(s: State, block: int) -> None:
    """Lay out Y1 + Y2 and Cr - Cb as plain pictures, so that a pair's neighbours are one load."""
    _store_tones(s.frame_luma, s.frame_colour, block, seen_pairs(s, block))
    _store_tones(s.model_luma, s.model_colour, block, centroid(s, cluster_at(s, block, 0)))


@kernel
def _steps(s: State) -> tuple[int, int]:
    """The same distance in the picture, to the right and downwards."""
    return s.scale, 2 * s.scale * s.pitch * LANES


@kernel
def _gradients(s: State, tones: Shorts, at: int) -> tuple[Lanes, Lanes]:
    """Across and down. Each is the sum of three differences."""
    right, down = _steps(s)
    falling = load(tones, at + down + right) - load(tones, at - down - right)
    rising = load(tones, at - down + right) - load(tones, at + down - right)
    return (
        falling + rising + load(tones, at + right) - load(tones, at - right),
        falling - rising + load(tones, at + down) - load(tones, at - down),
    )


@kernel
def _ramp(frame: Shorts, model: Shorts, at: int, step: int) -> Lanes:
    """The gradient that a smooth slope of light would give: the same rise over thrice the span."""
    after, before = at + 3 * step, at - 3 * step
    return abs(load(frame, after) - load(model, after) - load(frame, before) + load(model, before))


@kernel
def _novelty(frame: Lanes, model: Lanes, most_gain: Operand) -> Lanes:
    """How far a gradient lies outside what light could have made of the background's."""
    strongest = model * most_gain
    return most(frame - most(strongest, 0), least(strongest, 0) - frame)


@kernel
def _kept_and_lost(
    frame: Lanes, model: Lanes, most_gain: Lanes, least_gain: Lanes
) -> tuple[Lanes, Lanes]:
    expected = times_fraction(abs(model), least_gain)
    gone = abs(frame) * 3 <= expected
    shows = ~gone & (_novelty(frame, model, most_gain) <= 0)
    return where(shows, least(abs(model), abs(frame)), 0), where(gone, expected, 0)


@kernel
def _exceeds(gradient: Lanes, precision: Lanes, z: int) -> int:
    """`gradient` is not negative."""
    one_difference = least(gradient, 700) * ((1 << LEVEL_BITS) // 3)
    return to_bits(times_fraction(one_difference, precision) > z)


@kernel
def _luma_edges(s: State, block: int, top: int) -> tuple[int, int, int]:
    """The pairs with new, kept and lost edges."""
    at, frame, model = block * LANES, s.frame_luma, s.model_luma
    now, before = load(frame, at) - NEAR_BLACK, load(model, at) - NEAR_BLACK
    # The local gain, to the nearest power of two, with a factor of two to spare upwards.
    most_gain = where(now * 2 > before * 3, where(now > before * 3, 8, 4), 2)
    least_gain = where(now * 3 < before * 2, where(now * 3 < before, ONE // 4, ONE // 2), ONE)
    soft = abs(now - before)  # a step under a third of the change is soft: gradients sum three
    frame_x, frame_y = _gradients(s, frame, at)
    model_x, model_y = _gradients(s, model, at)
    right, down = _steps(s)
    ramp_x, ramp_y = _ramp(frame, model, at, right), _ramp(frame, model, at, down)
    # A beam on the ground is foreshortened, so its rim is steep above and below. Sideways such
    # a slope may be a person, blurred by a night's long exposure.
    ramp_y = where(now > before, ramp_y << 1, ramp_y)
    new_x = _novelty(frame_x, model_x, most_gain) - most(ramp_x, soft)
    new_y = _novelty(frame_y, model_y, most_gain) - most(ramp_y, soft)
    kept_x, lost_x = _kept_and_lost(frame_x, model_x, most_gain, least_gain)
    kept_y, lost_y = _kept_and_lost(frame_y, model_y, most_gain, least_gain)
    precision = load(s.noise, block * NOISE_BLOCK + LUMA_PRECISION)
    keen_precision = magnified(precision, keenness(s, top))
    return (
        _exceeds(most(most(new_x, new_y), 0), keen_precision, NEW_Z),
        _exceeds(most(kept_x, kept_y), keen_precision, KEPT_Z),
        _exceeds(most(lost_x, lost_y), precision, LOST_Z),
    )


@kernel
def _new_colour_edges(s: State, block: int) -> int:
    frame_x, frame_y = _gradients(s, s.frame_colour, block * LANES)
    model_x, model_y = _gradients(s, s.model_colour, block * LANES)
    new = most(_novelty(frame_x, model_x, 3), _novelty(frame_y, model_y, 3))
    # Strong light bleaches colours. What is that much brighter has edges in luma anyway.
    new -= most(load(s.frame_luma, block * LANES) - load(s.model_luma, block * LANES), 0)
    return _exceeds(
        most(new, 0), load(s.noise, block * NOISE_BLOCK + CHROMA_PRECISION), NEW_COLOUR_Z
    )


@kernel
def _could_be_displaced(s: State, at: int) -> int:
    """The pairs whose luma the background has close by, as it does around a swaying branch."""
    low = high = load(s.model_luma, at)
    right, down = _steps(s)
    for step in (-3 * right, 3 * right, -3 * down, 3 * down):
        low, high = (
            least(low, load(s.model_luma, at + step)),
            most(high, load(s.model_luma, at + step)),
        )
    return to_bits(abs(load(s.frame_luma, at) * 2 - low - high) <= (high - low) * 2)


@stage
def compare_edges(s: State) -> None:
    """Fill in the edge planes for the foreground in `raw`."""
    s.kept_minus_lost = 0
    for listed in range(s.raw_count):
        block, top = s.raw_blocks[2 * listed], s.raw_blocks[2 * listed + 1]
        raw = s.raw[block]
        new, kept, lost = _luma_edges(s, block, top)
        if raw & ~new:
            new |= _new_colour_edges(s, block)
        kept &= raw & s.inner[block]
        s.new_edges[block], s.kept_edges[block] = new & raw, kept
        # A lost edge shows that something has come, but not that it is still there.
        s.spare[block] = (new | (lost & ~s.mask[block])) & raw
        s.kept_minus_lost += count_bits(kept) - count_bits(lost & raw)
        s.solid[block] = cannot_be_shade(s, block * LANES) & raw
        # Only learning asks, and only about the row whose turn it is.
        if block == top + probe_row(s, 0) * s.pitch or learns_every_row(s):
            s.displaced[block] = _could_be_displaced(s, block * LANES)
