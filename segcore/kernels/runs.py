"""Connected components on runs of pairs, so that the cost follows the outline, not the area."""

from segcore.kernels.language import kernel, stage
from segcore.kernels.vectors import count_bits, load, lowest_bit, shift_down_bits, to_bits
from segcore.layout import LANES, REGION_FIELDS, RUN_END, RUN_FIELDS, RUN_REGION, RUN_ROW, RUN_START
from segcore.state import Bits, Ints, State


@kernel
def run_at(s: State, run: int) -> tuple[int, int, int]:
    """Row, first pair, and the pair after the last."""
    at = run * RUN_FIELDS
    return s.runs[at + RUN_ROW], s.runs[at + RUN_START], s.runs[at + RUN_END]


@kernel
def region_of(s: State, run: int) -> int:
    """Where the run's region begins in the table."""
    return s.runs[run * RUN_FIELDS + RUN_REGION] * REGION_FIELDS


@kernel
def set_run(s: State, run: int, row: int, start: int, end: int) -> None:
    at = run * RUN_FIELDS
    s.runs[at + RUN_ROW], s.runs[at + RUN_START], s.runs[at + RUN_END] = row, start, end


@kernel
def span_bits(column: int, start: int, end: int) -> int:
    """The bits of the block in `column` that lie from pair `start` up to pair `end`."""
    first = column * LANES
    return (1 << min(end - first, LANES)) - (1 << max(start - first, 0))


@kernel
def count_span(s: State, plane: Bits, row: int, start: int, end: int) -> int:
    count = 0
    for column in range(start >> 4, (end + LANES - 1) >> 4):
        count += count_bits(plane[row * s.pitch + column] & span_bits(column, start, end))
    return count


@kernel
def paint_span(s: State, plane: Bits, row: int, start: int, end: int) -> None:
    for column in range(start >> 4, (end + LANES - 1) >> 4):
        plane[row * s.pitch + column] |= span_bits(column, start, end)


@stage
def find_runs(s: State, plane: Bits) -> None:
    """List the runs of set bits in row order. The spare block after each row ends its last run."""
    edges, row, row_block = 0, s.first_block // s.pitch, s.first_block
    for at in range(s.first_block, s.end_block, LANES):
        bits = load(plane, at)
        blocks = to_bits(bits != ((bits << 1) | shift_down_bits(load(plane, at - 1), LANES - 1)))
        while blocks:
            block = at + lowest_bit(blocks)
            blocks &= blocks - 1
            while block >= row_block + s.pitch:
                row, row_block = row + 1, row_block + s.pitch
            flips = (plane[block] ^ (plane[block] << 1) ^ (plane[block - 1] >> 15)) & 0xFFFF
            while flips:
                run = (edges >> 1) * RUN_FIELDS
                s.runs[run + RUN_ROW] = row
                pair = (block - row_block) * LANES + lowest_bit(flips)
                s.runs[run + RUN_START + (edges & 1)] = pair
                edges += 1
                flips &= flips - 1
    s.run_count = edges >> 1


@kernel
def _root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _join(parents: Ints, one: int, other: int) -> None:
    one, other = _root(parents, one), _root(parents, other)
    parents[max(one, other)] = min(one, other)


@kernel
def _row_end(s: State, run: int, row: int) -> int:
    """The first run, from `run` on, that isn't in `row`."""
    while run < s.run_count and s.runs[run * RUN_FIELDS + RUN_ROW] == row:
        run += 1
    return run


@kernel
def _link_gap(s: State, gap: int, start: int, end: int, run: int, last: int) -> int:
    """Join a gap to what it touches among the runs of a neighbouring row, `run` to `last`.

    Gap n lies before run n. Gap 0 is the outside, and so is all that is beyond a row's runs.
    Returns the run from which to go on for the next gap.
    """
    if run == last or start < run_at(s, run)[1] or end > run_at(s, last - 1)[2]:
        _join(s.parents, gap, 0)
        if run == last:
            return run
    while run + 1 < last and run_at(s, run + 1)[1] <= start:
        run += 1
    other = run + 1
    while other < last and run_at(s, other - 1)[2] < end:
        _join(s.parents, gap, other)
        other += 1
    return run


@stage
def fill_holes(s: State) -> None:
    """Merge runs across background that is not 4-connected to the outside or an ignored area."""
    for gap in range(s.run_count):
        s.parents[gap] = gap
    first = previous = 0
    while first < s.run_count:
        row = run_at(s, first)[0]
        last = _row_end(s, first, row)
        above = previous if run_at(s, previous)[0] == row - 1 else first
        below = last
        below_last = _row_end(s, last, row + 1) if last - first > 1 else last
        _join(s.parents, first, 0)
        for gap in range(first + 1, last):
            start, end = run_at(s, gap - 1)[2], run_at(s, gap)[1]
            above = _link_gap(s, gap, start, end, above, first)
            below = _link_gap(s, gap, start, end, below, below_last)
            if _root(s.parents, gap) and count_span(s, s.watched, row, start, end) < end - start:
                _join(s.parents, gap, 0)
        previous, first = first, last
    kept = 0
    for run in range(s.run_count):
        row, start, end = run_at(s, run)
        if _root(s.parents, run):
            s.runs[(kept - 1) * RUN_FIELDS + RUN_END] = end
        else:
            set_run(s, kept, row, start, end)
            kept += 1
    s.run_count = kept


@stage
def label_runs(s: State) -> None:
    """Number the 8-connected regions in the order of their first runs."""
    above = 0
    for run in range(s.run_count):
        s.parents[run] = run
        row, start, end = run_at(s, run)
        while above < run:
            other_row, other_start, other_end = run_at(s, above)
            if other_row == row or (other_row == row - 1 and other_start > end):
                break
            if other_row == row - 1 and other_end >= start:
                _join(s.parents, run, above)
                if other_end > end:  # it may touch the next run as well
                    break
            above += 1
    s.region_count = 0
    for run in range(s.run_count):
        parent = s.parents[run]
        if parent == run:
            s.runs[run * RUN_FIELDS + RUN_REGION] = s.region_count
            s.region_count += 1
        else:
            s.runs[run * RUN_FIELDS + RUN_REGION] = s.runs[parent * RUN_FIELDS + RUN_REGION]
