"""A small scene, and a segmenter that is used to it."""

import numpy as np

from segcore import Segmenter, Settings
from tests.segcore.pictures import box_mask, noisy, textured

WIDTH, HEIGHT, FPS = 192, 128, 10
BOX = 80, 40, 24, 48
SCENE = textured(WIDTH, HEIGHT)
TRUTH = box_mask(SCENE.shape, BOX)


class Camera:
    """A segmenter that has watched `scene` for a few seconds."""

    def __init__(self, scene=SCENE, fps=FPS, sigma=1.5, watched_s=4, **settings):
        self.segmenter = Segmenter(WIDTH, HEIGHT, fps, Settings(**settings))
        self._rng, self._sigma = np.random.default_rng(0), sigma
        self.show(scene, watched_s * fps)

    def show(self, frame, count=1, **options):
        for _ in range(count):
            result = self.segmenter.apply(noisy(frame, self._rng, self._sigma), **options)
        return result
