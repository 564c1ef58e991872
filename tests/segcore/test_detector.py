"""The default detector's masks, one mechanism at a time."""

import ctypes
import tracemalloc

import numpy as np
import pytest

from segcore import Segmenter, native
from tests.segcore.camera import BOX, FPS, HEIGHT, SCENE, TRUTH, WIDTH, Camera
from tests.segcore.pictures import box_mask, noisy, overlap, relit, textured, with_box


def test_an_object_is_one_blob_from_its_first_frame():
    result = Camera().show(with_box(SCENE, BOX))
    (blob,) = result.blobs
    assert overlap(result.mask, TRUTH) > 0.9
    assert blob.centre == pytest.approx((91.5, 63.5), abs=1)
    assert blob.contrast == pytest.approx(115, abs=20) and blob.moving > 0.9


def test_a_result_outlives_later_frames():
    camera = Camera()
    result = camera.show(with_box(SCENE, BOX))
    assert not camera.show(SCENE, 3).blobs
    assert overlap(result.mask, TRUTH) > 0.9


@pytest.mark.parametrize("news", [with_box(SCENE, BOX), relit(SCENE, 1.3)], ids=["object", "light"])
def test_a_frame_that_is_not_quiet_can_be_declined_without_trace(news):
    segmenter, rng = Camera().segmenter, np.random.default_rng(1)
    assert segmenter.apply_if_quiet(noisy(SCENE, rng)).quiet
    before = [segmenter.centroids(rank) for rank in range(3)]
    assert segmenter.apply_if_quiet(noisy(news, rng)) is None
    assert np.array_equal(before, [segmenter.centroids(rank) for rank in range(3)])
    assert segmenter.apply(noisy(SCENE, rng)).quiet
    assert not segmenter.apply(noisy(news, rng)).quiet


def test_a_preview_is_what_apply_gives_and_changes_nothing():
    viewed, unviewed, rng = Camera().segmenter, Camera().segmenter, np.random.default_rng(2)
    for number in range(30):
        frame = noisy(relit(with_box(SCENE, (4 * number, *BOX[1:])), 1 - number // 15 / 2), rng)
        viewed.preview(noisy(relit(SCENE[::-1], 1.2), rng), exposure=3.0)
        assert (
            viewed.preview(frame).blobs == viewed.apply(frame).blobs == unviewed.apply(frame).blobs
        )
    assert viewed.apply(frame).blobs and unviewed.apply(frame).blobs
    assert np.array_equal(viewed.centroids(), unviewed.centroids())


def test_a_blob_says_whether_it_is_new_or_displaced_and_whether_it_only_adds_light():
    plain = np.full_like(SCENE, (100, 128))
    (pale,) = Camera(plain).show(with_box(plain, BOX, 200, 128)).blobs
    (dark,) = Camera(plain).show(with_box(plain, BOX, 30, 100)).blobs
    assert (pale.novelty, pale.paleness) == pytest.approx((1, 1), abs=0.05)
    assert (dark.novelty, dark.paleness) == pytest.approx((1, 0), abs=0.05)
    assert 4 < dark.sharpness < 25
    edge = with_box(plain, (0, 0, WIDTH, 60))
    swayed = Camera(edge).show(with_box(edge, (40, 60, 60, 4))).blobs
    assert swayed and all(blob.novelty < 0.6 for blob in swayed)


def test_somebody_who_stands_still_outlasts_a_change_of_light():
    camera, visited = Camera(), with_box(SCENE, BOX, luma=30)
    camera.show(visited, 5)
    assert overlap(camera.show(relit(visited, 1.5), 3 * FPS).mask, TRUTH) > 0.85


def test_nothing_is_quiet_while_it_learns():
    segmenter = Camera().segmenter
    segmenter.reset()
    for _ in range(FPS):
        assert segmenter.apply_if_quiet(SCENE) is None
        assert not segmenter.apply(SCENE).quiet


def test_a_blob_can_be_absorbed_at_once():
    camera, lit = Camera(), with_box(with_box(SCENE, BOX), (20, 20, 16, 16))
    camera.segmenter.absorb(camera.show(lit, 3), {1})
    assert overlap(camera.show(lit).mask, TRUTH) > 0.9


def test_what_leaves_leaves_no_ghost():
    camera = Camera(with_box(SCENE, BOX))
    assert not camera.show(SCENE, 3).blobs
    assert not camera.show(SCENE, 10 * FPS).blobs
    assert abs(camera.segmenter.centroids().astype(int) - SCENE).max() < 15


@pytest.mark.parametrize(("gain", "luma"), [(0.4, 235), (1.5, 20)])
def test_a_mover_is_seen_through_a_change_of_gain(gain, luma):
    camera = Camera()
    for left in (16, 48, 80):
        result = camera.show(relit(with_box(SCENE, (left, *BOX[1:]), luma), gain))
    assert result.relit and result.mask[TRUTH].mean() > 0.9 * 255
    assert result.mask.mean() < 0.15 * 255


def test_the_exposure_is_used_when_the_background_is_hidden():
    covered = with_box(SCENE, (0, 0, WIDTH - 8, HEIGHT))
    for exposure, least, most in ((1.0, 0.99, 1.01), (0.6, 0.75, 0.83)):
        camera = Camera()
        camera.show(covered, 2, exposure=1.0)
        camera.show(covered, exposure=exposure)
        ratio = (camera.segmenter.centroids()[:, :, 0].mean() - 16) / (SCENE[:, :, 0].mean() - 16)
        assert least < ratio < most


def test_a_soft_shadow_beside_an_object_is_left_out():
    rows, columns = np.indices((HEIGHT, WIDTH))
    shadow = 1 - 0.4 * np.exp(-((columns - 125) ** 2 + (rows - 64) ** 2) / 40**2)
    assert overlap(Camera().show(with_box(relit(SCENE, shadow), BOX)).mask, TRUTH) > 0.7


@pytest.mark.parametrize("shift", [(2, -3), (-1, 4)])
def test_shake_is_taken_out_and_the_mask_stays_on_the_object(shift):
    wide = textured(WIDTH + 16, HEIGHT + 16)
    camera = Camera(wide[8:-8, 8:-8])
    shaken = np.roll(wide, shift, (0, 1))[8:-8, 8:-8]
    assert overlap(camera.show(with_box(shaken, BOX)).mask, TRUTH) > 0.8


def test_a_faint_object_is_found_in_heavy_grain():
    dark = np.full_like(SCENE, (45, 128))
    camera = Camera(dark, sigma=8)
    assert not camera.show(dark, 50).blobs
    assert overlap(camera.show(with_box(dark, BOX, 59, 128), 2).mask, TRUTH) > 0.7


@pytest.mark.parametrize(
    ("scene", "contrast"), [(SCENE, 9), (np.full_like(SCENE, (100, 128)), 5)], ids=["clear", "fog"]
)
def test_sensitivity_decides_a_faint_object(scene, contrast):
    plain = with_box(scene, (70, 30, 44, 68), luma=100, chroma=128)
    faint = with_box(plain, BOX, luma=100 + contrast, chroma=128)
    assert not Camera(plain, sensitivity=0.1).show(faint, 2).blobs
    assert Camera(plain, sensitivity=0.9).show(faint, 2).blobs


def test_an_ignored_area_is_never_foreground_even_inside_an_object():
    camera, ignored = Camera(), box_mask(SCENE.shape, (88, 56, 8, 10))
    camera.segmenter.set_sensitivity(np.where(ignored, np.nan, 0.5))
    mask = camera.show(with_box(SCENE, BOX)).mask
    assert not mask[ignored].any() and overlap(mask, TRUTH & ~ignored) > 0.9


def test_reset_gives_a_new_segmenter():
    used, new = Camera().segmenter, Segmenter(WIDTH, HEIGHT, FPS)
    used.apply(with_box(SCENE, BOX))
    used.reset()
    for number in range(20):
        frame = with_box(textured(WIDTH, HEIGHT, seed=1), (8 * number, 40, 24, 48))
        ours, theirs = used.apply(frame), new.apply(frame)
        assert ours.learning == (number < FPS) and ours.blobs == theirs.blobs
    assert ours.blobs


def test_a_frame_allocates_nothing_of_its_size():
    segmenter, frame = Segmenter(640, 480), textured(640, 480)
    busy = with_box(frame, BOX)
    segmenter.apply(frame)
    tracemalloc.start()
    assert segmenter.apply(busy).blobs
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 640 * 480 / 20


def test_the_kernels_are_called_without_the_gil():
    assert not native.load_kernels().func._flags_ & ctypes._FUNCFLAG_PYTHONAPI
