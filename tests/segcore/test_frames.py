"""Every layout gives the same answer, and no frame can lead the kernels out of bounds."""

import ctypes
import mmap

import cv2
import numpy as np
import pytest

from segcore import PaperSettings, Segmenter, Settings, workspace
from tests.segcore.pictures import noisy, textured, with_box


def padded(plane, extra):
    return np.pad(plane, [(0, 0), (0, extra), *[(0, 0)] * (plane.ndim - 2)], constant_values=255)


def planes_of(frame):
    return frame[:, :, 0], frame[::2, 0::2, 1], frame[::2, 1::2, 1]


def one_array(frame, stride):
    y, u, v = planes_of(frame)
    chroma = [padded(plane, stride // 2 - plane.shape[1]).reshape(-1) for plane in (u, v)]
    return np.concatenate([padded(y, stride - y.shape[1]).reshape(-1), *chroma]).reshape(-1, stride)


FORMS = {
    "a view of padded rows": lambda f: (padded(f, 7)[:, : f.shape[1]], "yuyv"),
    "padding included": lambda f: (padded(f, 128 - f.shape[1]), "yuyv"),
    "bottom up": lambda f: (f[::-1].copy()[::-1], "yuyv"),
    "column major": lambda f: (np.asfortranarray(f), "yuyv"),
    "read only": lambda f: (np.frombuffer(f.tobytes(), np.uint8).reshape(f.shape), "yuyv"),
    "uyvy": lambda f: (f[:, :, ::-1].copy(), "uyvy"),
    "three planes": lambda f: (tuple(plane.copy() for plane in planes_of(f)), "i420"),
    "one padded array": lambda f: (one_array(f, 128), "i420"),
    "grey": lambda f: (f[:, :, 0].copy(), "grey"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_layout_gives_the_same_masks(form):
    rng, scene = np.random.default_rng(0), textured(106, 62)
    plain, other = Segmenter(106, 62, 10), Segmenter(106, 62, 10)
    for number in range(40):
        frame = noisy(with_box(scene, (number * 2, 20, 14, 22)) if number > 15 else scene, rng)
        frame[1::2, :, 1] = frame[::2, :, 1]
        if form == "grey":
            frame[:, :, 1] = 128
        expected = plain.apply(frame)
        assert np.array_equal(other.apply(*FORMS[form](frame)).mask, expected.mask)
    assert expected.blobs
    assert np.array_equal(plain.centroids(), other.centroids())


@pytest.mark.parametrize(
    ("frame", "layout", "error", "words"),
    [
        (np.zeros((48, 64, 2), np.float32), "yuyv", TypeError, "uint8, not float32"),
        (bytes(48 * 64 * 2), "yuyv", TypeError, "not bytes"),
        (None, "grey", TypeError, "not NoneType"),
        (np.zeros((48, 62, 2), np.uint8), "yuyv", ValueError, r"\(48, 64, 2\).*\(48, 62, 2\)"),
        (np.zeros((48, 66, 2), np.uint8), "yuyv", ValueError, "shape"),
        (np.zeros((48, 640, 2), np.uint8), "yuyv", ValueError, "shape"),
        (np.zeros((47, 64, 2), np.uint8), "yuyv", ValueError, "shape"),
        (np.zeros((48, 64, 3), np.uint8), "yuyv", ValueError, 'give the layout "bgr"'),
        (np.zeros((48, 64, 4), np.uint8), "bgr", ValueError, r"\(48, 64, 3\)"),
        (np.zeros((48, 64), np.uint8), "yuyv", ValueError, "shape"),
        (np.zeros((48, 64), np.uint8), "i420", ValueError, r"\(72, 64\)"),
        ((np.zeros((48, 64), np.uint8),) * 2, "i420", ValueError, "three planes"),
        ((np.zeros((48, 64), np.uint8),) * 3, "i420", ValueError, "U plane"),
        (np.zeros((48, 64, 2), np.uint8), "nv12", ValueError, "nv12"),
    ],
    ids=range(14),
)
def test_a_wrong_frame_is_refused(frame, layout, error, words):
    with pytest.raises(error, match=words):
        Segmenter(64, 48).apply(frame, layout)


def test_a_frame_is_checked_whatever_came_before_it():
    segmenter, good = Segmenter(64, 48), np.zeros((48, 64, 2), np.uint8)
    segmenter.apply(good)
    for wrong in (good[:-1], good.view(np.int8), (good,)):
        with pytest.raises((TypeError, ValueError)):
            segmenter.apply(wrong)
    with pytest.raises(ValueError, match="shape"):
        segmenter.apply(good, "bgr")


def test_frames_may_change_their_form_at_any_time():
    rng, scene = np.random.default_rng(0), textured(106, 62)
    plain, other = Segmenter(106, 62, 10), Segmenter(106, 62, 10)
    for number, form in enumerate(rng.choice(list(FORMS), 50).repeat(2)):
        frame = noisy(with_box(scene, (number, 20, 14, 22), chroma=128), rng)
        frame[:, :, 1] = 128
        if number % 4 == 0:
            other.preview(*FORMS[form](frame))
        assert other.apply(*FORMS[form](frame)).blobs == plain.apply(frame).blobs


@pytest.mark.parametrize(
    ("layout", "arrange"),
    [
        ("bgr", np.copy),
        ("rgb", lambda bgr: bgr[:, :, ::-1].copy()),
        ("rgb", lambda bgr: bgr[:, :, ::-1]),
    ],
    ids=["bgr", "rgb", "rgb as a view"],
)
def test_colour_pictures_are_converted_as_opencv_converts_them(layout, arrange):
    bgr = np.random.default_rng(0).integers(0, 256, (62, 106, 3), np.uint8)
    bgr[:8, :2] = np.array(list(np.ndindex(2, 2, 2)))[:, None] * 255  # the extremes
    segmenter = Segmenter(106, 62, 10)
    segmenter.apply(arrange(bgr), layout)
    expected = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_YUYV)
    assert abs(segmenter.centroids().astype(int) - expected).max() <= 1
    for _ in range(20):
        segmenter.apply(arrange(bgr), layout)
    bgr[20:44, 80:] = 0, 0, 255
    (blob,) = segmenter.apply(arrange(bgr), layout).blobs
    assert blob.box == pytest.approx((80, 20, 26, 24), abs=2)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: Segmenter(63, 48), "even"),
        (lambda: Segmenter(0, 48), "width"),
        (lambda: Segmenter(64.0, 48), "whole number"),
        (lambda: Segmenter(64, 10**6), "height"),
        (lambda: Segmenter(64, 48, float("nan")), "fps"),
        (lambda: Settings(clusters=6), "clusters"),
        (lambda: Settings(sensitivity=2), "sensitivity"),
        (lambda: PaperSettings(learning_shift=23), "learning_shift"),
        (lambda: Segmenter(64, 48).set_sensitivity(np.zeros((48, 32))), "shape"),
        (lambda: Segmenter(64, 48).centroids(3), "rank"),
    ],
)
def test_a_wrong_setting_is_refused(build, words):
    with pytest.raises((TypeError, ValueError), match=words):
        build()


def fenced(count, dtype, at_end):
    """Zeros that touch an unreadable page at one end, so that a step past it is a crash."""
    size, page = count * np.dtype(dtype).itemsize, mmap.PAGESIZE
    room = -(-size // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    for start in (0, page + room):
        address = ctypes.c_void_p(memory.ctypes.data + start)
        assert ctypes.CDLL(None).mprotect(address, page, 0) == 0
    first = page + (room - size if at_end else 0)
    return memory[first : first + size].view(dtype)


@pytest.mark.parametrize("at_end", [False, True])
def test_the_kernels_stay_in_bounds_at_any_size(at_end, monkeypatch):
    def allocate_fenced(rooms, is_dense):
        return None, {
            name: room.plane_in(fenced(room.total_bytes, np.uint8, at_end))
            for name, room in rooms.items()
        }

    monkeypatch.setattr(workspace, "allocate", allocate_fenced)

    def fence(plane):
        copy = fenced(plane.size, np.uint8, at_end).reshape(plane.shape)
        copy[:] = plane
        return copy

    rng = np.random.default_rng(1)
    sizes = [(2, 1), (2, 9), (32, 4), (34, 5), (64, 1), (512, 8), (1030, 3), (96, 64), (162, 122)]
    shaken = found = 0
    for width, height in sizes + (rng.integers(1, 70, (12, 2)) * (2, 1)).tolist():
        settings = PaperSettings(clean_up=False) if height % 3 == 0 else Settings(clusters=5)
        segmenter, scene = Segmenter(width, height, 5, settings), textured(width, height)
        for number in range(36):
            frame = noisy(scene, rng, 12 if number > 24 else 1)
            if number in range(6, 14):
                frame = np.roll(frame, rng.integers(-4, 5, 2), (0, 1))
            if number in (15, 16):
                frame[:, :, 0] //= 2
            if number in (20, 21):
                frame = rng.integers(0, 256, frame.shape, np.uint8)
            if number % 3 == 2:
                result = segmenter.apply(fence(frame[:, :, [0, 0, 1]]), "bgr")
            elif number % 3:
                result = segmenter.apply(tuple(map(fence, planes_of(frame))), "i420")
            else:
                result = segmenter.apply(fence(frame))
            assert sum(blob.area for blob in result.blobs) == np.count_nonzero(result.mask)
            shaken += segmenter._state.shake_x != 0
            found += len(result.blobs)
        assert segmenter.alpha().shape == (height, width)
    assert shaken and found
