"""Keeps areas on the same ground when the picture is flipped or turned."""

from collections.abc import Mapping
from typing import Any

Point = tuple[float, float]


def with_areas_turned(values: Mapping[str, Any], before: Mapping[str, Any]) -> dict[str, Any]:
    """The changes that take the areas from the orientation `before` to that in `values`."""
    after = values["source"]
    if after == before:
        return {}

    def moved(areas: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: {"points": [_shown(_sensed(point, before), after) for point in area["points"]]}
            for name, area in areas.items()
        }

    detection = {kind: moved(values["detection"][kind]) for kind in ("zones", "ignore")}
    changes = {"detection": _filled(detection), "privacy": moved(values["privacy"])}
    return _filled(changes)


def _filled(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if value}


def _shown(point: Point, source: Mapping[str, Any]) -> Point:
    """The flips come first, and then the clockwise turn."""
    return _turned(_flipped(point, source), source.get("rotate", 0))


def _sensed(point: Point, source: Mapping[str, Any]) -> Point:
    return _flipped(_turned(point, 360 - source.get("rotate", 0)), source)


def _flipped(point: Point, source: Mapping[str, Any]) -> Point:
    x, y = point
    return 1 - x if source["hflip"] else x, 1 - y if source["vflip"] else y


def _turned(point: Point, degrees: int) -> Point:
    x, y = point
    for _ in range(degrees // 90):
        x, y = 1 - y, x
    return round(x, 8), round(y, 8)
