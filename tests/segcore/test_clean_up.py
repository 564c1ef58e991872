"""The kernels' opening, labelling and hole filling against OpenCV's, on random masks."""

import cv2
import numpy as np
import pytest

from segcore import PaperSettings, Segmenter, layout


def cleaned_up(pairs, **settings):
    """Hand the clean-up a mask of pairs, in place of the model's."""
    height, width = pairs.shape[0], 2 * pairs.shape[1]
    segmenter = Segmenter(width, height, settings=PaperSettings(**settings))
    segmenter._workspace.planes["raw"][:] = segmenter._workspace.pack_bits(pairs)
    segmenter._do(layout.CLEAN_UP)
    return segmenter._result()


def by_opencv(pairs, min_pairs):
    mask = cv2.morphologyEx(pairs.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, background = cv2.connectedComponents(1 - np.pad(mask, 1), connectivity=4)
    filled = (background != background[0, 0])[1:-1, 1:-1].astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(filled, connectivity=8)
    return (labels > 0) & (stats[labels, cv2.CC_STAT_AREA] >= min_pairs)


def random_pairs(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, 90), rng.choice([rng.integers(1, 300), 16, 64, 256])
    grain = rng.integers(1, 5)
    coarse = rng.random((rows // grain + 1, columns // grain + 1)) < rng.uniform(0.2, 0.95)
    pairs = np.kron(coarse, np.ones((grain, grain), bool))[:rows, :columns]
    return pairs ^ (rng.random(pairs.shape) < rng.choice([0, 0.02]))


def assert_blobs_describe(result):
    _, labels, stats, centres = cv2.connectedComponentsWithStats(result.mask, connectivity=8)
    assert len(result.blobs) == len(stats) - 1
    areas = [blob.area for blob in result.blobs]
    assert areas == sorted(areas, reverse=True)
    for row, start, _, index in result.runs:
        blob, label = result.blobs[index], labels[row, start]
        assert (*blob.box, blob.area) == tuple(stats[label])
        assert abs(np.subtract(blob.centre, centres[label])).max() < 1e-6


@pytest.mark.parametrize("first_seed", range(0, 300, 100))
def test_clean_up_agrees_exactly_with_opencv(first_seed):
    for seed in range(first_seed, first_seed + 100):
        pairs, min_pairs = random_pairs(seed), seed % 40
        result = cleaned_up(pairs, min_area_px=2 * min_pairs)
        expected = np.repeat(by_opencv(pairs, min_pairs), 2, axis=1)
        assert np.array_equal(result.mask, expected * 255), seed
        assert_blobs_describe(result)


def test_without_clean_up_the_mask_is_only_labelled():
    chequerboard = np.indices((31, 47)).sum(axis=0) % 2 == 0
    dots = np.indices((31, 47)).prod(axis=0) % 2 == 1
    for pairs in (chequerboard, dots, *map(random_pairs, range(20))):
        result = cleaned_up(pairs, clean_up=False)
        assert np.array_equal(result.mask[:, ::2] > 0, pairs)
        assert_blobs_describe(result)
