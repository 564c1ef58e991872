"""After an upheaval of the light the background *settles*: whatever is still is learnt at once.

What was in the mask before it is spared, so that somebody who stands still outlasts it.
"""

from segcore.kernels.clock import SETTLE, timer_step
from segcore.kernels.language import kernel, stage
from segcore.kernels.morphology import block_count, dilate
from segcore.kernels.vectors import load, spread, store
from segcore.layout import GAIN_ONE, LANES
from segcore.state import State

UPHEAVAL_GAIN = GAIN_ONE // 4
UPHEAVAL_PERCENT = 15
FADE_GAIN = GAIN_ONE // 10


@stage
def _spare_last_mask(s: State, was_settling: bool) -> None:
    """Once it has begun, what is spared may only creep, by a pair a frame."""
    dilate(s, s.spared, s.spare)
    for at in range(0, block_count(s), LANES):
        allowed = load(s.spare, at) if was_settling else spread(-1)
        store(s.spared, at, load(s.mask, at) & allowed)


@kernel
def note_upheaval(s: State) -> None:
    """A big change of gain, or much new foreground through which the old edges still show."""
    gain_limit = UPHEAVAL_GAIN // 4 if s.settling else UPHEAVAL_GAIN
    # A lamp that fades up takes over the picture a little at a time, but moves the gain too.
    area = s.enclosed_area if abs(s.gain) > FADE_GAIN else s.fresh_area
    is_wide = 200 * area > UPHEAVAL_PERCENT * s.width * s.height
    was_settling = s.settling > 0
    if abs(s.gain) > gain_limit or (is_wide and s.kept_minus_lost > 0):
        s.settling = SETTLE
    else:
        s.settling = max(s.settling - timer_step(s), 0)
    if s.settling:
        _spare_last_mask(s, was_settling)
