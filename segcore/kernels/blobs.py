"""Sums up the regions that are objects as blobs."""

from segcore.kernels.language import kernel, stage
from segcore.kernels.novelty import sample_novelty
from segcore.kernels.runs import (
    region_of,
    run_at,
    set_run,
)
from segcore.layout import (
    AREA,
    BEHIND,
    BLOB_FIELDS,
    BOTTOM,
    CONTRAST,
    EDGE_PAIRS,
    LANES,
    LEFT,
    MOVING,
    NEW_EDGES,
    OBJECT,
    PIXELS,
    RIGHT,
    RUN_FIELDS,
    RUN_REGION,
    STIRRED,
    SUM_X,
    SUM_Y,
    TOP,
    VERDICT,
)
from segcore.state import State

NOVELTY_SAMPLES = 16


@kernel
def _blob_of(s: State, region: int, y: int) -> int:
    """The number of the region's blob, which is begun at its first row."""
    if s.regions[region + VERDICT] == OBJECT:
        at = s.blob_count * BLOB_FIELDS
        for field in range(BLOB_FIELDS):
            s.blobs[at + field] = 0
        s.blobs[at + LEFT], s.blobs[at + TOP] = s.width, y
        s.blobs[at + MOVING] = 1000 * s.regions[region + STIRRED] // s.regions[region + AREA]
        s.blobs[at + EDGE_PAIRS] = s.regions[region + NEW_EDGES]
        s.blob_count += 1
        s.regions[region + VERDICT] = s.blob_count
    return s.regions[region + VERDICT] - 1


@kernel
def _add_to_blob(s: State, blob: int, y: int, left: int, right: int, middle: int) -> None:
    at, pixels = blob * BLOB_FIELDS, right - left
    s.blobs[at + LEFT] = min(s.blobs[at + LEFT], left)
    s.blobs[at + RIGHT] = max(s.blobs[at + RIGHT], right)
    s.blobs[at + BOTTOM] = y + 1
    s.blobs[at + PIXELS] += pixels
    s.blobs[at + SUM_X] += pixels * (left + right - 1) >> 1
    s.blobs[at + SUM_Y] += pixels * y
    s.blobs[at + CONTRAST] += pixels * abs(s.frame_luma[middle] - s.model_luma[middle]) >> 1
    s.blobs[at + BEHIND] += pixels * s.model_luma[middle] >> 1


@stage
def list_blobs(s: State) -> None:
    """Keep the objects' runs, in the frame's own pixels with the shake put back, and sum them."""
    kept = 0
    for run in range(s.run_count):
        row, start, end = run_at(s, run)
        region = region_of(s, run)
        if s.regions[region + VERDICT] >= OBJECT:
            y = row + s.shake_y
            left, right = max(2 * start + s.shake_x, 0), min(2 * end + s.shake_x, s.width)
            if 0 <= y < s.height and left < right:
                blob, middle = _blob_of(s, region, y), row * s.pitch * LANES + ((start + end) >> 1)
                spacing = max(s.regions[region + AREA] // NOVELTY_SAMPLES, 3)
                passed = (s.blobs[blob * BLOB_FIELDS + PIXELS] // 2 + spacing // 2) % spacing
                for pair in range(start + spacing - 1 - passed, end, spacing):
                    sample_novelty(s, blob * BLOB_FIELDS, row, pair)
                _add_to_blob(s, blob, y, left, right, middle)
                set_run(s, kept, y, left, right)
                s.runs[kept * RUN_FIELDS + RUN_REGION] = blob
                kept += 1
    s.run_count = kept
