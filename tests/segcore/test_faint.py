"""What is faint is found where the picture is calm, and only there."""

from itertools import islice

import cv2
import numpy as np
import pytest

from segcore import Segmenter
from tests.segcore.camera import BOX, FPS, SCENE, TRUTH, Camera
from tests.segcore.pictures import box_mask, overlap, with_box
from tests.support.labelled import read_frames, require


def with_figure(scene, left, contrast):
    """A soft-edged figure of 10 x 36 pixels, at any fraction of a pixel from the left."""
    columns = np.arange(scene.shape[1])
    cover = np.zeros(scene.shape[:2], np.float32)
    cover[50:86] = np.clip(np.minimum(columns + 1 - left, left + 10 - columns), 0, 1)
    frame = scene.astype(float)
    frame[:, :, 0] += contrast * cv2.GaussianBlur(cover, (0, 0), 1)
    return frame, cover > 0.5


@pytest.mark.parametrize("fps", [3, 10])
@pytest.mark.parametrize(
    ("ground", "sigma", "contrast"),
    [(60, 0.5, 10), (70, 0.5, -10), (90, 1, 25), (170, 2, 18)],
    ids=["infrared", "darker", "stronger", "pale-road"],
)
def test_a_faint_figure_is_seen_while_it_creeps_stands_and_leaves(fps, ground, sigma, contrast):
    scene = with_box(SCENE, (0, 40, 192, 60), ground, 128)
    camera = Camera(scene, fps, sigma, watched_s=10)
    for time_s in np.arange(0, 25, 1 / fps):
        frame, truth = with_figure(scene, 60 + 4 * (time_s - np.clip(time_s - 5, 0, 15)), contrast)
        assert camera.show(frame).mask[truth].mean() > 0.3 * 255, f"lost at {time_s:.1f} s"
    assert not camera.show(scene, 3).blobs


def test_the_same_contrast_is_nothing_where_it_comes_and_goes():
    scene = with_box(SCENE, (0, 40, 192, 60), 100, 128)
    camera, blobs = Camera(scene), []
    for number in range(40 * FPS):
        blobs.append(camera.show(with_figure(scene, 60, 12 * np.sin(number / 3))[0]).blobs)
    assert not any(blobs[-10 * FPS :])


def test_a_faint_reflection_is_left_off_a_strong_object():
    scene = with_box(SCENE, (0, 30, 192, 90), 100, 128)
    camera, reflection = Camera(scene, watched_s=10), (80, 88, 24, 24)
    faint = with_box(scene, reflection, 110, 128)
    assert overlap(camera.show(faint).mask, box_mask(SCENE.shape, reflection)) > 0.7
    assert overlap(camera.show(with_box(faint, BOX), 2).mask, TRUTH) > 0.85


@pytest.mark.slow
def test_somebody_at_a_far_gate_in_infrared_is_seen_throughout():
    require("night-gate")
    segmenter, areas = Segmenter(480, 544, FPS), []
    for frame in islice(read_frames("night-gate", (480, 544)), 40 * 30, 73 * 30, 3):
        areas.append(np.count_nonzero(segmenter.apply(frame).mask[140:235, 245:325]))
    assert np.mean(np.array(areas[: 10 * FPS]) > 0) < 0.1  # insects
    assert np.mean(np.array(areas[12 * FPS :]) > 150) > 0.9
