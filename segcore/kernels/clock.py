"""Turns the time between frames into learning rates, so that nothing counts frames as time.

Times are in microseconds. A rate is for one turn of a row, and covers the time since its last.
"""

from segcore.kernels.language import kernel, stage
from segcore.layout import KEEN_ONE, MAX_RATE, ONE, SECOND, TILE_ROWS
from segcore.state import State

WARM_UP = SECOND
WARM_UP_FRAMES = 4
SETTLE = SECOND
# Time constants.
FOLLOW = 2 * SECOND
NOISE = 5 * SECOND
WEIGHT = 10 * SECOND
# With frames further apart, rows that took turns would learn too seldom.
SLOW_FRAMES = 2 * SECOND // 3
# To change by 1. While the background is young they are quicker, in step with its youth.
KEENNESS_FALL, KEENNESS_RISE = 3 * SECOND, 50 * SECOND
YOUNG = 20 * SECOND
MAX_NOISE_RATE = 3 * ONE // 8


@kernel
def share_of_way(span: int, time_constant: int) -> int:
    """1 - exp(-span / time_constant), to within 0.01, as a fraction of ONE."""
    x = min(span * ONE // time_constant, 8 * ONE)
    series = ONE
    for term in range(4, 0, -1):
        series = ONE + series * x // (term * ONE)
    return ONE - ONE * ONE // series


@kernel
def timer_step(s: State) -> int:
    """What this frame counts for in a wait of SETTLE, which takes at least three frames."""
    return min(s.elapsed, SETTLE // 3 + 1)


@kernel
def is_warming_up(s: State) -> bool:
    # Half an interval of slack keeps rounding from adding a frame.
    return s.frames < WARM_UP_FRAMES or s.clock + 3 * s.elapsed // 2 < WARM_UP


@kernel
def is_young(s: State) -> bool:
    """Whether the background may still hold somebody who was in the first frame."""
    return s.clock < YOUNG


@kernel
def _absorbed_in(s: State, span: int) -> int:
    """This rate can be under one unit. As a difference of two totals it loses no remainder."""
    now, before = s.clock * (ONE + 1), (s.clock - span) * (ONE + 1)
    return min(now // s.absorb_time - before // s.absorb_time, MAX_RATE)


@kernel
def has_ticked(s: State, interval: int) -> bool:
    """True on one frame in each `interval`. Ask before the clock advances."""
    return s.clock % interval + s.elapsed >= interval


@kernel
def is_weighing_due(s: State, block: int) -> bool:
    """True on one turn in each `seldom`, at a time of the block's own."""
    return (s.clock + block * 1000) % s.seldom < s.span


@kernel
def learns_every_row(s: State) -> bool:
    return s.is_learning != 0 or s.elapsed > SLOW_FRAMES or s.settling > 0


@kernel
def advance_clock(s: State) -> int:
    """Move on to this frame's time. Returns the time since the probe rows last had their turn."""
    s.clock += s.elapsed
    last_turn, s.turn_times[s.frames % TILE_ROWS] = s.turn_times[s.frames % TILE_ROWS], s.clock
    return s.clock - last_turn


@stage
def set_rates(s: State, span: int, tile_span: int) -> None:
    """For a row that last learnt `span` ago, in a tile where one did `tile_span` ago.

    They make running means at first, and then follow the time constants.
    """
    s.span = span
    running_mean = min(ONE * span // (s.clock + s.elapsed + 1), MAX_RATE)
    s.follow_rate = max(share_of_way(span, FOLLOW), running_mean)
    s.noise_rate = min(max(share_of_way(span, NOISE), running_mean), MAX_NOISE_RATE)
    s.weight_rate = min(share_of_way(span, WEIGHT), MAX_RATE)
    rare_span = max(span, s.seldom)
    s.seldom_weight_rate = min(share_of_way(rare_span, WEIGHT), MAX_RATE)
    s.absorb_rate = _absorbed_in(s, rare_span)
    # At first nobody knows whether foreground is an object or water.
    s.covered_noise_rate = s.noise_rate // 2 if s.is_learning else _absorbed_in(s, span)
    haste = max(16 * YOUNG // (s.clock + 1), 16)
    s.keenness_fall = min(KEEN_ONE * tile_span * haste // (16 * KEENNESS_FALL), KEEN_ONE)
    s.keenness_rise = min(KEEN_ONE * tile_span * haste // (16 * KEENNESS_RISE), KEEN_ONE // 8)
    s.settle_rate = min(3 * ONE * s.elapsed // SETTLE, ONE)  # 95% of the way in that time
