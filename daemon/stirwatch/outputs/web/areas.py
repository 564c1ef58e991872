"""The configured areas for the page to draw, and the YAML for those that were drawn on it."""

from collections.abc import Mapping
from typing import Any

import msgspec
import yaml

from stirwatch.model.errors import ConfigError
from stirwatch.settings.base import Section
from stirwatch.settings.detection import AreaSettings
from stirwatch.settings.loader import parse_settings
from stirwatch.settings.root import Settings
from stirwatch.settings.schema import fields_of

_DECIMALS = 4  # under a pixel at any camera's size


class Area(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    points: tuple[tuple[float, float], ...]
    was: str | None = None  # the configured name of a renamed area, whose other settings it keeps


class Areas(msgspec.Struct, forbid_unknown_fields=True):
    zones: tuple[Area, ...] = ()
    ignore: tuple[Area, ...] = ()
    privacy: tuple[Area, ...] = ()


def areas_of(settings: Settings) -> Areas:
    named = (settings.detection.zones, settings.detection.ignore, settings.privacy)
    return Areas(*(tuple(Area(name, area.points) for name, area in each.items()) for each in named))


def areas_yaml(areas: Areas, settings: Settings) -> str:
    """Whole sections, so pasting loses nothing. Raises ValueError unless `check` accepts them."""
    detection = _as_written(settings.detection) | {
        "zones": _by_name(areas.zones, settings.detection.zones),
        "ignore": _by_name(areas.ignore, settings.detection.ignore),
    }
    sections = {"detection": detection, "privacy": _by_name(areas.privacy, settings.privacy)}
    text: str = yaml.dump(sections, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2000)
    try:
        parse_settings(text)
    except ConfigError as error:
        raise ValueError(str(error).splitlines()[0].partition(": ")[2]) from None
    return text


def _by_name(areas: tuple[Area, ...], configured: Mapping[str, AreaSettings]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for area in areas:
        if not area.name:
            raise ValueError("Every area needs a name.")
        if area.name in named:
            raise ValueError(f"Two areas are called {area.name}.")
        before = configured.get(area.was or area.name)
        points = tuple((round(x, _DECIMALS), round(y, _DECIMALS)) for x, y in area.points)
        named[area.name] = (_as_written(before) if before else {}) | {"points": points}
    return named


def _as_written(section: Section) -> dict[str, Any]:
    """The section's settings that differ from their defaults."""
    written = {}
    for key, (field, shape) in fields_of(type(section)).items():
        value = getattr(section, field.name)
        if value != field.default:
            written[key] = shape.spell(value) if shape.unit else value
    return written


class _Dumper(yaml.SafeDumper):
    """Writes a list of corners on one line."""

    def represent_tuple(self, items: tuple[object, ...]) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)


_Dumper.add_representer(tuple, _Dumper.represent_tuple)
