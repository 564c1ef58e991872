"""What is behind the action: a drawn yard, or a stretch of real footage with nobody in it."""

from functools import cache
from itertools import islice

import cv2
import numpy as np

from tests.scenarios.stage import Canvas, unpack
from tests.support.labelled import read_frames

SENSOR_NOISE = 2.0
FOOTAGE = {
    "campus": "vtest",
    "office": "cdnet-office",
    "lake": "cdnet-canoe",
    "trees": "wallflower-WavingTrees",
}
_EMPTY_FRAMES = {"office": 550, "lake": 780, "trees": 240}
_FOOTAGE_FPS = 25


def backdrop(take):
    """A function of the time that gives a fresh canvas."""
    size = take.width, take.height
    if take.backdrop in ("yard", "campus"):
        still = _yard(take) if take.backdrop == "yard" else _resized(_campus(), size)
        return lambda _: Canvas(still.copy(), SENSOR_NOISE)
    frames = _empty_stretch(take.backdrop)

    def play(time_s):
        # There and back again, so that there is no cut.
        index = round(time_s * max(_FOOTAGE_FPS, take.fps)) + 97 * take.seed
        index = abs((index + len(frames) - 1) % (2 * len(frames) - 2) - len(frames) + 1)
        return Canvas(_resized(unpack(frames[index]), size), noise=0.0)

    return play


def texture(rng, width, height, grain_px):
    """Smooth noise of sigma about 1."""
    shape = max(2, round(height / grain_px)), max(2, round(width / grain_px))
    coarse = rng.standard_normal(shape, np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def _yard(take):
    """A bright sky, plain walls with dark windows, and rough ground."""
    rng = np.random.default_rng(take.seed)
    width, height = take.width, take.height
    yuv = np.empty((3, height, width), np.float32)

    def paint(left, top, right, bottom, colour):
        rows = slice(round(top * height), round(bottom * height))
        yuv[:, rows, round(left * width) : round(right * width)] = np.reshape(colour, (3, 1, 1))

    paint(0, 0, 1, 0.3, (195, 12, -8))
    paint(0, 0.3, 1, 1, (90, -18, -10))
    paint(0, rng.uniform(0.6, 0.7), 1, 0.9, (rng.uniform(105, 135), 2, 0))
    yuv[0, round(0.3 * height) :] += (6 * texture(rng, width, height, 2))[round(0.3 * height) :]
    for left in np.arange(0.02, 0.9, 0.25):
        top, right = rng.uniform(0.05, 0.25), left + rng.uniform(0.15, 0.24)
        paint(left, top, right, 0.5, (rng.uniform(60, 180), *rng.uniform(-18, 18, 2)))
        for window in np.arange(left + 0.02, right - 0.04, 0.06):
            paint(window, top + 0.05, window + 0.03, top + 0.14, (30, 4, -2))
    yuv[0] += 4 * texture(rng, width, height, width / 12)
    return np.stack([cv2.GaussianBlur(plane, (0, 0), 0.6) for plane in yuv])


@cache
def _campus():
    """A real picture with its people taken out."""
    return unpack(np.median(list(islice(read_frames(FOOTAGE["campus"]), 0, 330, 30)), axis=0))


@cache
def _empty_stretch(name):
    return list(islice(read_frames(FOOTAGE[name]), _EMPTY_FRAMES[name]))


def _resized(yuv, size):
    return np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR) for plane in yuv])
