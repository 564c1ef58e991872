"""Turns times in seconds into the kernels' per-frame rates."""

import math

from segcore import layout
from segcore.settings import PaperSettings, Settings
from segcore.state import State

WARM_UP_S = 1.0
WARM_UP_FRAMES = 4
FOLLOW_S = 3.0
NOISE_S = 5.0
WEIGHT_S = 10.0
MAX_RATE = 0.25
EVERY_ROW_BELOW_FPS = 7.5
MATCH_Z = 2.5
FIRST_NOISE_LEVELS = 12
MIN_AREA = 0.0002
BG_WEIGHT = 0.3
WARM_NOISE = 1.0


def _fixed(rate: float) -> int:
    return round(min(rate, MAX_RATE) * layout.ONE)


class Schedule:
    """The default detector: quick at first, then at its steady rates."""

    task = layout.SEGMENT

    def __init__(self, state: State, settings: Settings, fps: float) -> None:
        self.first_precision = layout.ONE // FIRST_NOISE_LEVELS
        self._state = state
        self._fps = fps
        self._warm_up_frames = max(WARM_UP_S * fps, WARM_UP_FRAMES)
        self._settled_frames = self._warm_up_frames + 4 * NOISE_S * fps
        # A weight growing at rate r reaches w after -ln(1 - w) / r.
        self._absorb_per_s = -math.log(1 - BG_WEIGHT) / settings.absorb_after_s
        self._absorb_step = self._absorb_owed = 0.0
        state.luma_limit = state.chroma_limit = round(MATCH_Z * layout.Z_ONE)
        state.min_area = max(3, round(MIN_AREA * state.width * state.height / 2))
        state.tidy = True

    def before_frame(self) -> None:
        state = self._state
        frames = state.frames
        if frames <= self._settled_frames:
            self._set_rates(frames)
        if frames % layout.TILE_ROWS == 0:
            # This rate can be under one unit, so each round of the rows carries the remainder.
            whole, self._absorb_owed = divmod(self._absorb_owed + self._absorb_step, 1)
            state.absorb_rate = int(whole)

    def _set_rates(self, frames: int) -> None:
        state = self._state
        state.warming_up = frames < self._warm_up_frames
        state.learn_every_row = state.warming_up or self._fps < EVERY_ROW_BELOW_FPS
        step_frames = 1 if state.learn_every_row else layout.TILE_ROWS
        step_s = step_frames / self._fps
        running_mean = step_frames / (frames + 1)
        state.follow_rate = _fixed(max(step_s / FOLLOW_S, running_mean))
        state.noise_rate = _fixed(max(step_s / NOISE_S, WARM_NOISE * running_mean))
        state.weight_rate = _fixed(step_s / WEIGHT_S)
        self._absorb_step = min(self._absorb_per_s * step_s, MAX_RATE) * layout.ONE


class PaperSchedule:
    """The paper's one rate, 1 / L, whatever the frame rate."""

    task = layout.SEGMENT_AS_PAPER
    first_precision = layout.ONE  # so that "z" is the plain distance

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
        state.tidy = settings.clean_up

    def before_frame(self) -> None:
        state = self._state
        state.dither = state.frames * self._dither_step % self._period - self._period // 2
        state.warming_up = state.frames == 0
