"""Cuts hard cast shadows off the objects that throw them.

A shadow only darkens, within limits, and keeps the ground's colour. So do dark clothes, but a
shadow also lies on the ground: it reaches out sideways, and is thin from top to bottom. So a column
of the mask is *solid* if it is tall, or if anything in it can't be shade. Long stretches of the
other columns are cut. A region that would lose nearly everything is left whole: it may be a dog.

Only the published mask is cut. The model goes on treating the shadow as covered.
"""

from segcore.kernels.language import kernel, stage
from segcore.kernels.morphology import clear
from segcore.kernels.runs import count_span, paint_span, region_of, run_at, span_bits
from segcore.kernels.vectors import load, to_bits
from segcore.layout import (
    AREA,
    LANES,
    NEAR_BLACK,
    OBJECT,
    REGION_FIELDS,
    SHADOW,
    SHADOW_LENGTH,
    VERDICT,
)
from segcore.state import State

# Luma is for the two pixels of a pair together.
DARKEST_SHARE = 4
BRIGHTER_LEVELS = 24
COLOUR_LEVELS = 10
TALL_SHARE = 6  # of the picture's height
LONG_SHARE = 22  # of its width
MOST_PERCENT = 80
STREAK = 6  # times as long as it is thick


@kernel
def cannot_be_shade(s: State, at: int) -> int:
    now, before = load(s.frame_luma, at) - NEAR_BLACK, load(s.model_luma, at) - NEAR_BLACK
    colour = load(s.model_colour, at)
    recoloured = abs(load(s.frame_colour, at) - colour) > (abs(colour) >> 1) + COLOUR_LEVELS
    return to_bits(recoloured | (now > before + BRIGHTER_LEVELS) | (now * DARKEST_SHARE < before))


@kernel
def _flood_run(s: State, run: int, step: int) -> None:
    """Make solid what is below (or above) something solid, or at the foot of a tall column."""
    if s.regions[region_of(s, run) + SHADOW] == 0:
        return
    row, start, end = run_at(s, run)
    third = s.height // (3 * TALL_SHARE) * s.pitch
    for column in range(start >> 4, (end + LANES - 1) >> 4):
        block = row * s.pitch + column
        solid = s.solid[block - step]
        if step > 0 and block >= 3 * third:
            solid |= s.mask[block - third] & s.mask[block - 2 * third] & s.mask[block - 3 * third]
        s.solid[block] |= solid & span_bits(column, start, end)


@kernel
def _shadow_in(s: State, run: int) -> int:
    """The pairs that the run stands to lose."""
    row, start, end = run_at(s, run)
    shortest = max(s.width // (2 * LONG_SHARE), 1)
    if end - start < shortest:
        return 0
    shade = end - start - count_span(s, s.solid, row, start, end)
    return shade if shade >= shortest else 0


@kernel
def _is_cut(s: State, region: int) -> bool:
    area, length = s.regions[region + AREA], s.regions[region + SHADOW_LENGTH]
    leaves_enough = 100 * s.regions[region + SHADOW] <= MOST_PERCENT * area
    is_streak = 2 * length * length > STREAK * area
    return s.regions[region + VERDICT] == OBJECT and length > 0 and (leaves_enough or is_streak)


@stage
def _measure_shadows(s: State) -> bool:
    """Returns whether any run stands to lose anything."""
    for region in range(0, s.region_count * REGION_FIELDS, REGION_FIELDS):
        s.regions[region + SHADOW] = s.regions[region + SHADOW_LENGTH] = 0
    found = False
    for run in range(s.run_count):
        region, shadow = region_of(s, run), _shadow_in(s, run)
        if shadow:
            found = True
            s.regions[region + SHADOW] += shadow
            s.regions[region + SHADOW_LENGTH] = max(s.regions[region + SHADOW_LENGTH], shadow)
    return found


@stage
def cut_shadows(s: State) -> bool:
    """If there is any to cut, put the mask without it in `spare` and return True."""
    if not _measure_shadows(s):
        return False
    for run in range(s.run_count):
        _flood_run(s, run, s.pitch)
    for run in range(s.run_count - 1, -1, -1):
        _flood_run(s, run, -s.pitch)
    _measure_shadows(s)
    cuts = False
    for region in range(0, s.region_count * REGION_FIELDS, REGION_FIELDS):
        cuts |= _is_cut(s, region)
    if not cuts:
        return False
    clear(s, s.spare)
    for run in range(s.run_count):
        row, start, end = run_at(s, run)
        if _is_cut(s, region_of(s, run)) and (
            _shadow_in(s, run) or not count_span(s, s.solid, row, start, end)
        ):
            for column in range(start >> 4, (end + LANES - 1) >> 4):
                block = row * s.pitch + column
                s.spare[block] |= s.solid[block] & span_bits(column, start, end)
        elif s.regions[region_of(s, run) + VERDICT] == OBJECT:
            paint_span(s, s.spare, row, start, end)
    return True
