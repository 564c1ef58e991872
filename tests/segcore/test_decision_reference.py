"""The default detector's decision against docs/algorithm.md, worked out in floating point."""

import cv2
import numpy as np
import pytest

from segcore import Segmenter
from tests.segcore.camera import FPS, HEIGHT, SCENE, WIDTH
from tests.segcore.pictures import noisy, with_box

# Black and white bars, so that it isn't taken for fog.
CLEAR = with_box(with_box(SCENE, (0, 0, WIDTH, 24), 20, 128), (0, 104, WIDTH, 24), 220, 128)
# A plain wall: a change through which the old edges show would rightly be taken for light.
CLEAR = with_box(CLEAR, (64, 30, 64, 60), 100, 128)
CHANGED = np.s_[40:80, 80:112]


def pair_distances(frame):
    """From the true background, in luma and in chroma."""
    difference = abs(frame.astype(float) - CLEAR)
    return np.moveaxis(difference[:, 0::2] + difference[:, 1::2], -1, 0)


def smoothed_z(frame, earlier_frames, keenness):
    floor = 3 + CLEAR[:, 0::2, 0] / 12
    noise = np.mean(list(map(pair_distances, earlier_frames)), axis=0)
    noise += np.stack([floor, 0.4 * floor])
    luma, chroma = pair_distances(frame) / noise
    luma *= keenness
    z = np.minimum(np.maximum(luma, chroma) + np.minimum(luma, chroma) / 4, 4)
    return cv2.filter2D(z, -1, np.outer(np.ones(5), [1, 2, 1]) / 20)


@pytest.fixture(scope="module", params=[0, 1], ids=["noiseless", "noisy"])
def calm(request):
    """A segmenter that has long watched a calm scene, and the frames that it saw."""
    rng = np.random.default_rng(0)
    frames = [noisy(CLEAR, rng, request.param) for _ in range(32)]
    segmenter = Segmenter(WIDTH, HEIGHT, FPS)
    for number in rng.integers(len(frames), size=60 * FPS):
        segmenter.apply(frames[number])
    return segmenter, frames


@pytest.mark.parametrize("change", [(4, 0), (-11, 0), (13, 0), (0, 4), (0, -10), (6, 8), (60, 20)])
def test_the_mask_is_where_the_documented_z_is_over_the_boundary(calm, change):
    segmenter, frames = calm
    frame = frames[0].copy()
    luma, chroma = change
    frame[CHANGED] = frame[CHANGED] + np.tile([(luma, chroma), (luma, -chroma)], (16, 1))
    z = np.repeat(smoothed_z(frame, frames, keenness=2.25), 2, axis=1)
    mask = segmenter.preview(frame).mask > 0
    assert not mask[z < 0.8 * 2.25].any()
    assert mask[z > 1.2 * 2.25].all()


def test_the_z_values_are_the_documented_ones(calm):
    segmenter, frames = calm
    frame = frames[0].copy()
    frame[CHANGED] = frame[CHANGED] + np.linspace(9, 20, 32)[:, None] * (1, 0.3)
    with segmenter._workspace.undone():
        segmenter.apply(frame, elapsed_s=0)
        segmenter._workspace.planes["keenness_cap"][:] = 32767  # as it was for that frame
        found = segmenter.z_values()[42:78, 41:55]
    assert found == pytest.approx(smoothed_z(frame, frames, 2.25)[42:78, 41:55], rel=0.1)
