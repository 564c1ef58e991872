"""Samples how a blob differs from the background, which tells things from leaves and insects.

What sways is only displaced background, so a pair close by explains it. What a lamp catches close
to the lens only adds light.
"""

from segcore.kernels.clusters import centroid, cluster_at
from segcore.kernels.language import kernel, stage
from segcore.kernels.runs import span_bits
from segcore.kernels.vectors import least, smallest, spread, to_flags, where
from segcore.layout import (
    ADDED_LIGHT,
    CB,
    CR,
    DIFFERENCE,
    FRAME_BLOCK,
    LANES,
    LEVEL_BITS,
    ONE,
    UNEXPLAINED,
    Y1,
    Y2,
)
from segcore.state import Lanes, State

REACH_PER_MILLE = 15  # of the picture's width


@kernel
def _distances(s: State, block: int, luma: int, cb: int, cr: int) -> tuple[Lanes, Lanes]:
    """From each background pair of a block: |Y| + 2|Cb| + 2|Cr|, and Y, both in half levels."""
    y1, y2, model_cb, model_cr = centroid(s, cluster_at(s, block, 0))
    brighter = luma - (((y1 >> 1) + (y2 >> 1)) >> (LEVEL_BITS - 1))
    colour = abs(4 * cb - (model_cb >> (LEVEL_BITS - 2))) + abs(
        4 * cr - (model_cr >> (LEVEL_BITS - 2))
    )
    return abs(brighter) + colour, brighter


@stage
def sample_novelty(s: State, blob: int, row: int, pair: int) -> None:
    """Add one pair to the sums of the blob that begins at `blob` in the table."""
    block, lane = row * s.pitch + (pair >> 4), pair & (LANES - 1)
    at = block * FRAME_BLOCK + lane
    luma, cb, cr = s.seen[at + Y1] + s.seen[at + Y2], s.seen[at + CB], s.seen[at + CR]
    own, brighter = _distances(s, block, luma, cb, cr)
    s.blobs[blob + DIFFERENCE] += smallest(where(to_flags(1 << lane), own, ONE))
    s.blobs[blob + ADDED_LIGHT] += max(smallest(where(to_flags(1 << lane), brighter, ONE)), 0)
    reach = (s.width * REACH_PER_MILLE + 1000) // 2000  # in pairs, or in twos of rows
    start, end = max(pair - reach, 0), min(pair + reach + 1, s.width >> 1)
    nearest = spread(ONE)
    for column in range(start >> 4, (end + LANES - 1) >> 4):
        within = to_flags(span_bits(column, start, end))
        for step in range(-2, 3):
            near_row = min(max(row + step * reach, 0), s.height - 1)
            distances, _ = _distances(s, near_row * s.pitch + column, luma, cb, cr)
            nearest = least(nearest, where(within, distances, ONE))
    s.blobs[blob + UNEXPLAINED] += smallest(nearest)
