"""What the pretend cameras see, as luma."""

from functools import cache

import numpy as np


@cache
def backdrop(seed, size):
    """Overlapping rectangles; the same place at every size."""
    width, height = size
    rng = np.random.default_rng(seed)
    luma = np.full((height, width), 110, np.float32)
    for x, y, w, h, level in rng.random((120, 5)):
        rows = slice(int(y * height), int((y + h / 4) * height))
        luma[rows, int(x * width) : int((x + w / 4) * width)] = 60 + 120 * level
    return luma


def with_noise(luma, rng, sigma=2.0):
    noise = rng.standard_normal(luma.shape, np.float32) * sigma
    return (luma + noise).clip(16, 235).round().astype(np.uint8)


def picture(scene, size, time_s, rng):
    """`scene` is yard, walker, frozen, covered, turned, or rearranged (the yard, much changed)."""
    width, height = size
    luma = backdrop(2 if scene == "turned" else 1, size).copy()
    if scene == "frozen":
        rng = np.random.default_rng(0)
    elif scene == "covered":
        luma[:] = 22
    elif scene == "rearranged":
        luma[height // 2 :, : width // 3] = 200
        luma *= 0.7
    elif scene == "walker":
        left = int(abs(time_s / 4 % 2 - 1) * 0.85 * width)
        luma[height // 3 : height * 3 // 4, left : left + width // 10] = 225
    return with_noise(luma, rng)
