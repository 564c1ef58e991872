"""Turns times in seconds into the kernels' per-frame rates."""

import math

from segcore import layout
from segcore.settings import PaperSettings, Settings
from segcore.state import State

WARM_UP_S = 1.0
WARM_UP_FRAMES = 4
SETTLE_S = 1.0
# Time constants.
FOLLOW_S = 2.0
NOISE_S = 5.0
WEIGHT_S = 10.0

EVERY_ROW_BELOW_FPS = 7.5  # at fewer frames, rows that took turns would learn too seldom
MATCH_Z = 2.5
FIRST_NOISE_LEVELS = 12
MIN_AREA = 0.0002  # of the picture


def _fixed(rate: float) -> int:
    return min(round(rate * layout.ONE), layout.MAX_RATE)


class Schedule:
    """The default detector: running means at first, then its steady rates."""

    task = layout.SEGMENT

    def __init__(self, state: State, settings: Settings, fps: float) -> None:
        self.first_precision = layout.ONE // FIRST_NOISE_LEVELS
        self._state = state
        self._fps = fps
        self._warm_up_frames = max(WARM_UP_S * fps, WARM_UP_FRAMES)
        self._steady_from_frame = self._warm_up_frames + NOISE_S * fps
        # A weight that grows at the rate r reaches w after -ln(1 - w) / r.
        needed = -math.log(1 - layout.BACKGROUND_WEIGHT / layout.ONE)
        self._absorb_per_s = needed / settings.absorb_after_s
        self._absorb_step = self._absorb_owed = 0.0
        self.skipped = 0  # frames, since the last round of the rows
        state.luma_limit = state.chroma_limit = round(MATCH_Z * layout.Z_ONE)
        state.min_area = max(3, round(MIN_AREA * state.width * state.height / 2))
        state.cleans_up = True
        state.settle_frames = max(round(SETTLE_S * fps), 3)
        state.settle_rate = 3 * layout.ONE // state.settle_frames  # 95% of the way in that time

    def before_frame(self) -> bool:
        """Set this frame's rates. Returns whether the model is still warming up."""
        state = self._state
        frames = state.frames
        warming_up = frames < self._warm_up_frames
        if frames <= self._steady_from_frame:
            self._set_rates(frames, warming_up)
        if frames % layout.TILE_ROWS == 0:
            # This rate can be under one unit, so each round of the rows carries the remainder.
            step = min(self._absorb_step * (1 + self.skipped / layout.TILE_ROWS), layout.MAX_RATE)
            whole, self._absorb_owed = divmod(self._absorb_owed + step, 1)
            state.absorb_rate, self.skipped = int(whole), 0
            if not warming_up:
                state.covered_noise_rate = round(step)
        return warming_up

    def _set_rates(self, frames: int, warming_up: bool) -> None:
        state = self._state
        state.learn_every_row = warming_up or self._fps < EVERY_ROW_BELOW_FPS
        turn_frames = 1 if state.learn_every_row else layout.TILE_ROWS
        turn_s = turn_frames / self._fps
        running_mean = turn_frames / (frames + 1)
        state.follow_rate = _fixed(max(turn_s / FOLLOW_S, running_mean))
        state.noise_rate = _fixed(max(turn_s / NOISE_S, running_mean))
        state.weight_rate = _fixed(turn_s / WEIGHT_S)
        self._absorb_step = self._absorb_per_s * turn_s * layout.ONE
        # At first nobody knows whether foreground is an object or water.
        if warming_up:
            state.covered_noise_rate = state.noise_rate // 2


class PaperSchedule:
    """The paper's one rate, 1 / L, whatever the frame rate."""

    task = layout.SEGMENT_AS_PAPER
    first_precision = layout.ONE  # so that "z" is the plain distance
    skipped = 0  # makes no difference here

    def __init__(self, state: State, settings: PaperSettings) -> None:
        self._state = state
        self._period = 1 << settings.learning_shift
        # An odd step near the golden ratio visits every rounding point, evenly spread in time.
        self._dither_step = int(self._period * 0.618) | 1
        state.weight_rate = (layout.ONE + 1) // self._period
        state.luma_limit = settings.luma_threshold << layout.LEVEL_BITS
        state.chroma_limit = settings.chroma_threshold << layout.LEVEL_BITS
        state.foreground_p = round(settings.foreground_p * layout.ONE)
        state.min_area = (settings.min_area_px + 1) // 2 if settings.clean_up else 0
        state.cleans_up = settings.clean_up

    def before_frame(self) -> bool:
        state = self._state
        state.dither = state.frames * self._dither_step % self._period - self._period // 2
        return state.frames == 0
