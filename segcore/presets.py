"""Writes the two kinds of settings into the state, in the kernels' fixed point."""

import math

from segcore import layout
from segcore.settings import PaperSettings, Settings
from segcore.state import State

MATCH_Z = 2.5
FIRST_NOISE_LEVELS = 12
SELDOM_S = 2.5
MIN_AREA = 0.0002  # of the picture


def set_default(state: State, settings: Settings) -> None:
    state.first_precision = layout.ONE // FIRST_NOISE_LEVELS
    state.luma_limit = state.chroma_limit = round(MATCH_Z * layout.Z_ONE)
    state.min_area = max(3, round(MIN_AREA * state.width * state.height / 2))
    state.cleans_up = True
    state.seldom = round(min(SELDOM_S, settings.absorb_after_s / 25) * layout.SECOND)
    # A weight that grows with the time constant T reaches w after -T ln(1 - w).
    needed = -math.log(1 - layout.BACKGROUND_WEIGHT / layout.ONE)
    state.absorb_time = round(settings.absorb_after_s / needed * layout.SECOND)


def set_paper(state: State, settings: PaperSettings) -> None:
    """The paper has one rate, 1 / L a frame, whatever the time."""
    state.follows_paper = True
    state.first_precision = layout.ONE  # so that "z" is the plain distance
    period = state.dither_period = 1 << settings.learning_shift
    # An odd step near the golden ratio visits every rounding point, evenly spread in time.
    state.dither_step = int(period * 0.618) | 1
    state.weight_rate = (layout.ONE + 1) // period
    state.luma_limit = settings.luma_threshold << layout.LEVEL_BITS
    state.chroma_limit = settings.chroma_threshold << layout.LEVEL_BITS
    state.foreground_p = round(settings.foreground_p * layout.ONE)
    state.min_area = (settings.min_area_px + 1) // 2 if settings.clean_up else 0
    state.cleans_up = settings.clean_up
