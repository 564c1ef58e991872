"""Keeps areas on the same ground when the picture is flipped or turned."""

from collections.abc import Mapping
from typing import Any

from stirwatch.model.orientation import Orientation
from stirwatch.settings.detection import AreaSettings
from stirwatch.settings.root import Settings


def turned_areas(settings: Settings, drawn_on: Orientation) -> dict[str, Any]:
    """The changes that take the areas from that orientation to the settings' own."""
    turn = settings.source.orientation()
    if turn == drawn_on:
        return {}

    def moved(areas: Mapping[str, AreaSettings]) -> dict[str, Any]:
        polygons = turn.inverse().before(drawn_on.before(tuple(a.points for a in areas.values())))
        return {name: {"points": points} for name, points in zip(areas, polygons, strict=True)}

    detection = {kind: moved(getattr(settings.detection, kind)) for kind in ("zones", "ignore")}
    return _filled({"detection": _filled(detection), "privacy": moved(settings.privacy)})


def _filled(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if value}
