"""Measures how the light has changed since the background was learnt, on a grid of cells.

A cell's gain is the ratio of its frame to its background, on the probe rows. The median of all
cells is the change of exposure. A median over neighbouring cells keeps what is wide and smooth,
such as a cloud's shadow, and drops what is narrow, such as someone who has just stepped in.
"""

from segcore.kernels.clusters import cluster_at
from segcore.kernels.frame import fetch_block, probe_row
from segcore.kernels.language import kernel
from segcore.kernels.vectors import (
    deal_2_shorts,
    least,
    load,
    most,
    store,
    to_flags,
    where,
)
from segcore.layout import FRAME_BLOCK, GAIN_ONE, LANES, LEVEL_BITS, TILE_ROWS, Y1, Y2
from segcore.state import Lanes, Shorts, State

BLACK = 16
DARK_ALLOWANCE = 6
MAX_GAIN = 6 * GAIN_ONE
DEAD_BAND = 4
MAX_LOCAL_GAIN = 77
MIN_CHANGE_QUARTERS = 4
MIN_CLEAR_EIGHTHS = 5
LOCAL_BAND = 999
UNKNOWN = 30000


@kernel
def brightness(s: State, level: Lanes) -> Lanes:
    """What a change of light multiplies: the level above black, and a little for the dark."""
    return most(level - BLACK, 0) + DARK_ALLOWANCE


@kernel
def _sum_band(s: State, band: int) -> None:
    """Add the probe row's change, brightness and number of usable pairs to the column sums."""
    row, size = probe_row(s, band), s.pitch * LANES
    for column in range(s.columns):
        fetch_block(s, row, column)
        block = row * s.pitch + column
        at, seen = cluster_at(s, block, 0), block * FRAME_BLOCK
        both = (load(s.clusters, at + Y1) >> 1) + (load(s.clusters, at + Y2) >> 1)
        expected = (both + (1 << (LEVEL_BITS - 2))) >> (LEVEL_BITS - 1)
        change = load(s.seen, seen + Y1) + load(s.seen, seen + Y2) - expected
        usable = to_flags(s.watched[block] & ~s.near_mask[block])
        sums, at = s.column_sums, column * LANES
        store(sums, at, load(sums, at) + where(usable, change, 0))
        at += size
        store(sums, at, load(sums, at) + where(usable, brightness(s, expected >> 1), 0))
        at += size
        store(sums, at, load(sums, at) + where(usable, 1, 0))


@kernel
def _measure_cell_row(s: State, cell_row: int) -> int:
    """Fill in one row of gains, and count the cells that have changed."""
    size, sums = s.pitch * LANES, s.column_sums
    for at in range(0, 3 * size, LANES):
        store(sums, at, 0)
    bands = (1 << s.cell_shift) // TILE_ROWS
    for band in range(cell_row * bands, min((cell_row + 1) * bands, s.bands)):
        _sum_band(s, band)
    halvings = max(2 * s.cell_shift - 9, 0)  # keeps the sums of large cells within 16 bits
    for fold in range(s.cell_shift - 1):
        size >>= 1
        for at in range(0, 3 * size, LANES):
            even, odd = deal_2_shorts(sums, 2 * at)
            store(sums, at, (even + odd) >> int(fold < halvings))
    pairs = (bands << (s.cell_shift - 1)) >> halvings
    changed = 0
    for cell in range(s.cells_across):
        change, light, usable = sums[cell], 2 * sums[size + cell], sums[2 * size + cell]
        gain = 0
        if 8 * usable < MIN_CLEAR_EIGHTHS * pairs:
            gain = UNKNOWN
        elif (
            abs(change) * GAIN_ONE > DEAD_BAND * light
            and 2 * abs(change) > MIN_CHANGE_QUARTERS * usable
        ):
            gain = min(max(change * GAIN_ONE // light, -GAIN_ONE), MAX_GAIN)
            changed += 1
        s.cell_gains[cell_row * s.cell_pitch + cell] = gain
    return changed


@kernel
def _median_gain(s: State) -> int:
    for gain in range(GAIN_ONE + MAX_GAIN + 1):
        s.histogram[gain] = 0
    known = 0
    for cell_row in range(s.cells_down):
        for cell in range(cell_row * s.cell_pitch, cell_row * s.cell_pitch + s.cells_across):
            if s.cell_gains[cell] != UNKNOWN:
                s.histogram[s.cell_gains[cell] + GAIN_ONE] += 1
                known += 1
    if 5 * known < s.cells_across * s.cells_down:  # too little background is in view to tell
        return s.exposure_change
    gain, below = -GAIN_ONE, s.histogram[0]
    while 2 * below < known:
        gain += 1
        below += s.histogram[gain + GAIN_ONE]
    return gain


@kernel
def _median_of_five(s: State, source: Shorts, result: Shorts, step: int) -> None:
    for at in range(-2 * s.cell_pitch, (s.cells_down + 2) * s.cell_pitch, LANES):
        a, b = load(source, at - 2 * step), load(source, at - step)
        c, d = load(source, at + step), load(source, at + 2 * step)
        low, high = most(least(a, b), least(c, d)), least(most(a, b), most(c, d))
        store(result, at, most(least(low, high), least(most(low, high), load(source, at))))


@kernel
def survey_light(s: State) -> bool:
    """Fetch the probe rows. If the light has changed, fill in `cell_gains` and return True."""
    changed = 0
    for cell_row in range(s.cells_down):
        changed += _measure_cell_row(s, cell_row)
    if changed < 9:  # fewer can't outvote their neighbours
        return False
    overall = _median_gain(s)
    s.overall_gain = overall
    tolerance = MAX_LOCAL_GAIN + abs(overall)
    for cell_row in range(-2, s.cells_down + 2):
        for column in range(-2, s.cell_pitch - 2):
            cell = cell_row * s.cell_pitch + column
            inside = 0 <= cell_row < s.cells_down and 0 <= column < s.cells_across
            if not inside or abs(s.cell_gains[cell] - overall) > tolerance:
                # In a median, a chequerboard of extremes leaves the say to the known cells.
                s.cell_gains[cell] = UNKNOWN if (cell_row + column) & 1 else -UNKNOWN
    _median_of_five(s, s.cell_gains, s.cell_spare, 1)
    _median_of_five(s, s.cell_spare, s.cell_gains, s.cell_pitch)
    for at in range(0, s.cells_down * s.cell_pitch, LANES):
        gains = load(s.cell_gains, at)
        gains = where(abs(gains - overall) < LOCAL_BAND, overall, gains)
        store(s.cell_gains, at, where(abs(gains) < UNKNOWN, gains, overall))
    return True
