"""Every rate and timer follows the time that has passed, whatever the frames that fill it."""

from itertools import cycle

import numpy as np
import pytest

from segcore import Segmenter, Settings
from tests.segcore.camera import BOX, FPS, HEIGHT, SCENE, TRUTH, WIDTH, Camera
from tests.segcore.pictures import overlap, relit, with_box

# Seconds between frames, in turn. The segmenter is told 10 fps throughout.
PACES = {
    "1fps": [1.0],
    "2fps": [0.5],
    "10fps": [0.1],
    "30fps": [1 / 30],
    "irregular": [0.03, 0.4, 0.1, 0.0, 0.25],
}
every_pace = pytest.mark.parametrize("pace", PACES.values(), ids=PACES)


def play(segmenter, frame, pace, length_s):
    """Yield the time and the result of each frame."""
    time_s = 0
    for elapsed_s in cycle(pace):
        time_s += elapsed_s
        if time_s > length_s + 1e-6:
            return
        yield time_s, segmenter.apply(frame, elapsed_s=elapsed_s)


def settled(pace, **settings):
    segmenter = Segmenter(WIDTH, HEIGHT, FPS, Settings(**settings))
    list(play(segmenter, SCENE, pace, 24))
    return segmenter


@every_pace
def test_the_background_follows_with_a_time_constant_of_two_seconds(pace):
    segmenter, tinted = settled(pace), SCENE + np.uint8([0, 4])
    list(play(segmenter, tinted, pace, 2))
    followed = (segmenter.centroids()[:, :, 1].mean() - 128) / 4
    assert followed == pytest.approx(1 - np.exp(-1), abs=0.13)


@every_pace
def test_a_still_object_becomes_background_on_time(pace):
    segmenter = settled(pace, absorb_after_s=20)
    results = list(play(segmenter, with_box(SCENE, BOX), pace, 24))
    assert all(overlap(each.mask, TRUTH) > 0.85 for time_s, each in results if time_s < 17)
    assert not results[-1][1].blobs


@every_pace
def test_learning_takes_a_second_and_at_least_four_frames(pace):
    segmenter = Segmenter(WIDTH, HEIGHT, FPS)
    segmenter.apply(SCENE)
    results = list(play(segmenter, SCENE, pace, 5))
    live_s = next(time_s for time_s, each in results if not each.learning)
    assert live_s == pytest.approx(max(1, results[3][0]), abs=0.25)


@every_pace
def test_a_change_of_light_settles_in_a_second_and_at_least_three_frames(pace):
    results = list(play(settled(pace), relit(SCENE, 0.5).astype(np.uint8), pace, 6))
    settled_s = next(time_s for time_s, each in results if not each.relit) - results[0][0]
    assert settled_s == pytest.approx(max(1, results[3][0] - results[0][0]), abs=0.25)


def test_skipped_frames_count_as_time():
    camera, parked = Camera(absorb_after_s=20), with_box(SCENE, BOX)
    seen = []
    for _ in range(25 * FPS // 3):
        seen.append(bool(camera.show(parked).blobs))
        camera.segmenter.skip()
        camera.segmenter.skip()
    assert seen.index(False) * 3 / FPS == pytest.approx(20, rel=0.15)


def test_a_declined_frame_takes_no_time():
    segmenter, parked = settled([0.1], absorb_after_s=5), with_box(SCENE, BOX)
    assert segmenter.apply_if_quiet(parked, elapsed_s=60) is None
    assert all(each.blobs for _, each in play(segmenter, parked, [0.1], 4))


@pytest.mark.parametrize("gap_s", [30, 1e9, float("inf")])
def test_somebody_who_is_there_after_a_long_gap_is_seen(gap_s):
    segmenter, visited = settled([0.1]), with_box(SCENE, BOX)
    assert segmenter.apply(visited, elapsed_s=gap_s).blobs
    assert all(overlap(each.mask, TRUTH) > 0.85 for _, each in play(segmenter, visited, [0.1], 5))


@pytest.mark.parametrize("elapsed_s", [-0.1, float("nan")])
def test_time_cannot_run_backwards(elapsed_s):
    with pytest.raises(ValueError, match="elapsed_s must be 0 or more"):
        Segmenter(WIDTH, HEIGHT).apply(SCENE, elapsed_s=elapsed_s)
