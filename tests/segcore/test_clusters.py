"""The cluster model's arithmetic, and the traps of doing it in 16 bits."""

import numpy as np
import pytest

from segcore import PaperSettings, Segmenter, layout


def flat(luma, width=2):
    return np.full((1, width, 2), (luma, 128), np.uint8)


def paper(width=2, **settings):
    return Segmenter(width, 1, settings=PaperSettings(clean_up=False, **settings))


def weights(segmenter):
    """By rank, for the first block's pairs."""
    return segmenter._workspace.planes["clusters"][:, 0, 0, 4, : segmenter.width // 2].astype(int)


def test_centroids_and_weights_converge_and_hold_over_a_million_frames():
    segmenter = paper(32, learning_shift=14)
    start = flat(100, 32)
    start[0, :, 0] += np.arange(32, dtype=np.uint8) // 2 - 8
    segmenter.apply(start)
    frames = [flat(luma, 32) for luma in (101, 101, 101, 200, 101)]
    for _ in range(200_000):
        for frame in frames:
            segmenter.apply(frame)
    assert (segmenter.centroids(0)[0, :, 0] == 101).all()
    assert (segmenter.centroids(1)[0, :, 0] == 200).all()
    assert (weights(segmenter).sum(axis=0) == layout.ONE).all()
    assert abs(weights(segmenter)[1] / layout.ONE - 0.2).max() < 0.01


@pytest.mark.parametrize("clusters", [2, 3, 4, 5])
def test_weights_stay_in_order_and_sum_to_one(clusters):
    rng, segmenter = np.random.default_rng(clusters), paper(32, clusters=clusters, learning_shift=4)
    for _ in range(2000):
        frame = flat(0, 32)
        frame[0, :, 0] = np.repeat(rng.choice([0, 50, 100, 150, 200, 255], 16), 2)
        segmenter.apply(frame)
        now = weights(segmenter)
        assert (now.sum(axis=0) == layout.ONE).all()
        assert (now >= 0).all() and (np.diff(now, axis=0) <= 0).all()


def test_empty_clusters_do_not_match_black():
    segmenter = paper()
    segmenter.apply(flat(200))
    segmenter.apply(np.zeros((1, 2, 2), np.uint8))
    assert weights(segmenter)[1, 0] == round(layout.ONE / 101)  # a new cluster, once normalised


def test_a_changed_scene_is_foreground_until_its_weight_passes_the_threshold():
    segmenter = paper()
    segmenter.apply(flat(50))
    foreground = [bool(segmenter.apply(flat(150)).blobs) for _ in range(400)]
    # From 0.01 to 0.3 at a rate of 1/512.
    assert foreground.index(False) == pytest.approx(512 * np.log(0.99 / 0.7), abs=3)
    assert not any(foreground[200:])


def test_two_modes_are_both_background_and_alpha_is_p():
    segmenter = paper(learning_shift=6)
    results = [segmenter.apply(flat(50 if number % 5 < 3 else 150)) for number in range(1000)]
    assert not any(result.blobs for result in results[500:])
    assert segmenter.alpha()[0, 0] == pytest.approx(0.6 * 255, abs=6)
    segmenter.apply(flat(50))
    assert segmenter.alpha()[0, 0] == 0
    assert segmenter.apply(flat(250)).blobs
    assert segmenter.alpha()[0, 0] > 250


def test_luma_and_chroma_have_their_own_thresholds():
    def differs(luma, chroma):
        segmenter = paper(luma_threshold=20, chroma_threshold=10)
        segmenter.apply(flat(100))
        return bool(segmenter.apply(flat(100) + np.uint8([luma, chroma])).blobs)

    assert [differs(10, 5), differs(11, 0), differs(0, 6)] == [False, True, True]
