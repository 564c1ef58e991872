"""Counts the z-values that detection meets, for calibration."""

import asyncio
import threading
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from stirwatch.model.observation import Analysis, Observation
from stirwatch.model.polygons import rasterise
from stirwatch.model.sampling import BINS, TOP_Z, Sample
from stirwatch.model.signals import Signal
from stirwatch.settings.root import Settings

Regions = NDArray[np.bool_]

_GLANCE_STEP_PX = 4
_LEAST_DETAIL = 3.0  # the standard deviation of the brightness


class Sampler:
    """`add` is for the analysis thread, and `take` for any."""

    def __init__(self, settings: Settings, z_values: Callable[[], NDArray[np.float32]]) -> None:
        self._detection, self._z_values = settings.detection, z_values
        self._regions = cache(partial(_regions, settings))
        self._lock = threading.Lock()
        self._glance = b""
        self._clear()

    async def listen(self, looks: Signal[Analysis], duration_s: float) -> Sample:
        unsubscribe = looks.subscribe(self.add)
        try:
            await asyncio.sleep(duration_s)
        finally:
            unsubscribe()
        return self.take()

    def add(self, analysis: Analysis) -> None:
        seen = analysis.observation
        if seen.result.learning:
            return
        bins = np.minimum(self._z_values() * (BINS / TOP_Z), BINS - 1).astype(np.intp)
        regions = self._regions(*bins.shape)
        glance = analysis.picture.planes[0][::_GLANCE_STEP_PX, ::_GLANCE_STEP_PX]
        with self._lock:
            self._frames += 1
            self._pairs += _histograms(bins, regions)
            if seen.movers:
                self._movers += _histograms(bins, regions & _moving(seen, *bins.shape))
                self._has_mover = True
            self._has_detail |= bool(glance.std(axis=(0, 1)).max() >= _LEAST_DETAIL)
            self._has_changed |= self._glance not in (b"", glance.tobytes())
            self._glance = glance.tobytes()

    def take(self) -> Sample:
        """What has been added since the last."""
        with self._lock:
            sample = Sample(
                tuple(self._detection.zones),
                self._detection.sensitivity,
                self._frames,
                self._pairs.tolist(),
                self._movers.tolist(),
                self._has_mover,
                self._has_detail,
                self._has_changed,
            )
            self._clear()
        return sample

    def _clear(self) -> None:
        self._pairs, self._movers = np.zeros((2, 1 + len(self._detection.zones), BINS), np.int64)
        self._frames = 0
        self._has_mover = self._has_detail = self._has_changed = False


def _regions(settings: Settings, rows: int, pairs: int) -> Regions:
    detection = settings.detection
    watched = np.ones((rows, pairs), np.bool_)
    for area in (*detection.ignore.values(), *settings.privacy.values()):
        watched &= ~rasterise(area.points, pairs, rows)
    zones = (rasterise(zone.points, pairs, rows) & watched for zone in detection.zones.values())
    return np.array([watched, *zones])


def _moving(seen: Observation, rows: int, pairs: int) -> Regions:
    boxed = np.zeros((rows, pairs), np.bool_)
    for mover in seen.movers:
        x, y, width, height = mover.box
        boxed[
            round(y * rows) : round((y + height) * rows),
            round(x * pairs) : round((x + width) * pairs),
        ] = True
    return boxed & (seen.result.mask[:, ::2] > 0)


def _histograms(bins: NDArray[np.intp], regions: Regions) -> NDArray[np.int64]:
    return np.array([np.bincount(bins[region], minlength=BINS) for region in regions])
