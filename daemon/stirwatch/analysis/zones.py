"""Zones and ignored areas in pixels: the sensitivity map, and which blobs are in which zone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segcore import Result
from stirwatch.model.polygons import Points, rasterise
from stirwatch.settings.detection import DetectionSettings

WHOLE_PICTURE = "picture"

# Someone standing on a zone drawn on the ground has little more than their feet in it.
_SHARE_OF_OBJECT = 0.1
_SHARE_OF_ZONE = 0.5
# Overlaps are measured against every fourth row of a zone, to keep its table small.
_ROW_STEP = 4


class Zone(NamedTuple):
    name: str
    min_size: float
    max_size: float
    sensitivity: float


class ZoneMap:
    """The configured zones or, if there are none, one that covers the picture."""

    def __init__(self, settings: DetectionSettings, width: int, height: int) -> None:
        self.zones = tuple(
            Zone(name, *settings.size_limits(zone), settings.sensitivity_in(zone))
            for name, zone in settings.zones.items()
        ) or (Zone(WHOLE_PICTURE, settings.min_size, settings.max_size, settings.sensitivity),)
        self.min_size = min(zone.min_size for zone in self.zones)
        self._pixels_left_of: list[NDArray[np.uint16]] = []
        self._areas_px: list[int] = []
        for zone in settings.zones.values():
            rows = rasterise(zone.points, width, height)
            self._areas_px.append(int(rows.sum()))
            sampled = np.logical_or.reduceat(rows, np.arange(0, height, _ROW_STEP))
            self._pixels_left_of.append(
                np.pad(sampled, ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.uint16)
            )

    def locate(self, result: Result, objects: Sequence[Sequence[int]]) -> list[list[Zone]]:
        """The zones that each object is in. An object is a list of indices of blobs."""
        if not self._pixels_left_of or not objects:
            return [list(self.zones)] * len(objects)
        rows, first, end, blob = result.runs.T.astype(np.intp)
        rows //= _ROW_STEP
        areas_px = np.bincount(blob, end - first)
        found: list[list[Zone]] = [[] for _ in objects]
        for zone, table, zone_px in zip(
            self.zones, self._pixels_left_of, self._areas_px, strict=True
        ):
            overlaps_px = np.bincount(blob, table[rows, end] - table[rows, first])
            for zones, blobs in zip(found, objects, strict=True):
                overlap_px = sum(overlaps_px[index] for index in blobs)
                object_px = sum(areas_px[index] for index in blobs)
                if overlap_px > min(_SHARE_OF_OBJECT * object_px, _SHARE_OF_ZONE * zone_px):
                    zones.append(zone)
        return found


def sensitivity_map(
    settings: DetectionSettings, hidden: Sequence[Points], width: int, height: int
) -> float | NDArray[np.float32]:
    """Each pixel's sensitivity, NaN where it is ignored. Where zones overlap, the keener counts."""
    ignored = [*(area.points for area in settings.ignore.values()), *hidden]
    levels = [(settings.sensitivity_in(zone), zone.points) for zone in settings.zones.values()]
    if not ignored and all(level == settings.sensitivity for level, _ in levels):
        return settings.sensitivity
    sensitivity = np.full((height, width), settings.sensitivity, np.float32)
    for level, points in [*sorted(levels), *((np.nan, points) for points in ignored)]:
        sensitivity[rasterise(points, width, height)] = level
    return sensitivity
