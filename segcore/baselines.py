"""The simplest background models, in plain numpy, to measure the cluster model against.

Each `apply` takes a YUYV frame (height, width, 2) and returns a mask of 0 and 255. Each judges
the frame first and learns from it afterwards, evenly at the start and then with a fading memory.
"""

from abc import ABC, abstractmethod
from collections import deque

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]

_FIRST_VARIANCE = 10.0**2
_MIN_VARIANCE = 2.0**2  # compressed video can be stiller than any sensor
_MEDIAN_SAMPLES = 25


class Baseline(ABC):
    def __init__(self, fps: float = 25, memory_s: float = 20.0) -> None:
        self._memory_frames = max(1.0, fps * memory_s)
        self._frames = 0

    def apply(self, frame: Pixels) -> Pixels:
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 2 or frame.shape[1] % 2:
            raise ValueError(
                f"expected uint8 (height, even width, 2), not {frame.dtype} {frame.shape}"
            )
        if self._frames == 0:
            self._begin(frame)
        self._frames += 1
        rate = 1 / min(self._frames + 1, self._memory_frames)
        return self._judge_and_learn(frame, rate).view(np.uint8) * np.uint8(255)

    @abstractmethod
    def _begin(self, frame: Pixels) -> None: ...

    @abstractmethod
    def _judge_and_learn(self, frame: Pixels, rate: float) -> NDArray[np.bool_]: ...


class MeanBackground(Baseline):
    """Foreground where luma is further than `threshold` from its running mean."""

    threshold = 25.0

    def _begin(self, frame: Pixels) -> None:
        self._mean = _luma(frame)

    def _judge_and_learn(self, frame: Pixels, rate: float) -> NDArray[np.bool_]:
        deviation = _luma(frame) - self._mean
        self._mean += rate * deviation
        return abs(deviation) > self.threshold


class MedianBackground(Baseline):
    """Foreground where luma is further than `threshold` from the median of sampled frames."""

    threshold = 25.0

    def _begin(self, frame: Pixels) -> None:
        self._median = _luma(frame)
        self._samples: deque[Pixels] = deque(maxlen=_MEDIAN_SAMPLES)

    def _judge_and_learn(self, frame: Pixels, rate: float) -> NDArray[np.bool_]:
        foreground = abs(_luma(frame) - self._median) > self.threshold
        if (self._frames - 1) % max(1, round(self._memory_frames / _MEDIAN_SAMPLES)) == 0:
            self._samples.append(frame[:, :, 0].copy())
            self._median = np.median(self._samples, axis=0).astype(np.float32)
        return foreground


class GaussianBackground(Baseline):
    """A normal density for each pixel's luma. Foreground where the z-value passes `threshold`."""

    threshold = 2.5

    def _begin(self, frame: Pixels) -> None:
        self._mean = _luma(frame)
        self._variance = np.full_like(self._mean, _FIRST_VARIANCE)

    def _judge_and_learn(self, frame: Pixels, rate: float) -> NDArray[np.bool_]:
        deviation = _luma(frame) - self._mean
        foreground = deviation**2 > self.threshold**2 * (self._variance + _MIN_VARIANCE)
        self._mean += rate * deviation
        self._variance += rate * (deviation**2 - self._variance)
        return foreground


class MahalanobisBackground(Baseline):
    """A normal density for each pixel's (Y, Cb, Cr), with its full covariance."""

    threshold = 3.3  # as rare in three dimensions as a z-value of 2.5 is in one

    def _begin(self, frame: Pixels) -> None:
        self._mean = _colour(frame)
        self._covariance = np.zeros((3, *self._mean.shape), np.float32)
        self._covariance[range(3), range(3)] = _FIRST_VARIANCE

    def _judge_and_learn(self, frame: Pixels, rate: float) -> NDArray[np.bool_]:
        deviation = _colour(frame) - self._mean
        # Gaussian elimination: each channel's z-value, given the channels before it.
        covariance, residual = self._covariance.copy(), deviation.copy()
        covariance[range(3), range(3)] += _MIN_VARIANCE
        distance_squared = np.zeros(frame.shape[:2], np.float32)
        for known in range(3):
            distance_squared += residual[known] ** 2 / covariance[known, known]
            for other in range(known + 1, 3):
                slope = covariance[other, known] / covariance[known, known]
                residual[other] -= slope * residual[known]
                covariance[other, known + 1 :] -= slope * covariance[known, known + 1 :]
        self._mean += rate * deviation
        self._covariance += rate * (deviation[:, None] * deviation - self._covariance)
        return distance_squared > self.threshold**2


def _luma(frame: Pixels) -> Floats:
    return frame[:, :, 0].astype(np.float32)


def _colour(frame: Pixels) -> Floats:
    chroma = (frame[:, first::2, 1].repeat(2, axis=1) for first in (0, 1))
    return np.array([frame[:, :, 0], *chroma], np.float32)
