"""The commented example and the manual's tables, both written from the sections themselves."""

import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml
from msgspec.structs import FieldInfo

from stirwatch.settings.base import Section
from stirwatch.settings.root import Settings
from stirwatch.settings.schema import Shape, fields_of, shape_of

_PREAMBLE = """\
# Stirwatch's configuration. Every setting is shown with its default, or with an example where
# it has none: remove the # in front of one to change it. Check the file with `stirwatch check`.
"""
_EXAMPLES = {
    "camera": "front-door",
    "storage.dir": "/var/lib/stirwatch",
    "socket.path": "/run/stirwatch/events.sock",
    "detection.zones": "\n  path: {points: [[0, 0.5], [1, 0.5], [1, 1], [0, 1]], sensitivity: 0.6}",
    "detection.ignore": "\n  road: {points: [[0, 0], [0.4, 0], [0.4, 0.2], [0, 0.3]]}",
    "privacy": "\n  neighbour: {points: [[0.8, 0], [1, 0], [1, 0.4], [0.8, 0.4]]}",
    "schedule": '\n  - {days: [weekdays], start: "22:00", end: "06:30"}\n  - {days: [sat, sun]}',
    "hooks": "\n  relay: {url: 'http://127.0.0.1:1880/stirwatch'}",
}


def example_file() -> str:
    return _PREAMBLE + "".join(line + "\n" for line in _example_lines(Settings, "", "", ""))


def reference_page() -> str:
    heading = "# Settings\n\nEvery key of the [configuration file](configuration.md).\n\n"
    return heading + "\n".join(_tables(Settings, "", "Top level"))


def _example_lines(section: type[Section], prefix: str, indent: str, off: str) -> Iterator[str]:
    for key, (field, shape) in fields_of(section).items():
        if not prefix:
            yield ""
        margin = indent + "# "
        yield from textwrap.wrap(_help(shape), 100, initial_indent=margin, subsequent_indent=margin)
        if shape.is_section:
            inner_off = "#" if shape.optional else off
            yield f"{indent}{inner_off}{key}:"
            yield from _example_lines(shape.kind, f"{prefix}{key}.", indent + "  ", inner_off)
        else:
            value = _EXAMPLES.get(prefix + key) or _spelt(_default(field), shape)
            for line in f"{key}: {value}".splitlines():
                yield f"{indent}#{line.rstrip()}"


def _tables(section: type[Section], prefix: str, title: str) -> Iterator[str]:
    yield f"## {title}\n\n{_summary(section)}\n\n| Key | Default | Meaning |\n|---|---|---|"
    inner = []
    for key, (field, shape) in fields_of(section).items():
        if shape.is_section:
            inner.append((shape.kind, prefix + key))
            continue
        yield f"| `{key}` | {_default_in_words(field, shape)} | {_help(shape)} |"
        if shape.kind is dict and (named := shape_of(shape.args[1])).is_section:
            inner.append((named.kind, f"{prefix}{key}.NAME"))
        elif shape.kind is tuple and (item := shape_of(shape.args[0])).is_section:
            inner.append((item.kind, f"{prefix}{key}[]"))
    yield ""
    for kind, path in inner:
        yield from _tables(kind, f"{path}.", f"`{path}`")


def _help(shape: Shape) -> str:
    text = shape.meta.description or (_summary(shape.kind) if shape.is_section else "")
    each = shape_of(shape.args[0]) if shape.kind is tuple else shape
    if each.kind is Literal:
        return f"{text} Choices: {', '.join(map(str, each.args))}."
    bounds = shape.bounds()
    return f"{text} {bounds[0].upper()}{bounds[1:]}." if bounds else text


def _summary(section: type[Section]) -> str:
    return " ".join((inspect.getdoc(section) or "").split("\n\n")[0].split())


def _default(field: FieldInfo) -> Any:
    return field.default_factory() if field.default is msgspec.NODEFAULT else field.default


def _default_in_words(field: FieldInfo, shape: Shape) -> str:
    if field.required:
        return "required"
    if words := (shape.meta.extra or {}).get("default"):
        return str(words)
    default = _default(field)
    return "none" if default in (None, (), {}) else f"`{_spelt(default, shape)}`"


def _spelt(value: Any, shape: Shape) -> str:
    if value is None:
        return ""
    if shape.kind in (int, float):
        return shape.spell(value)
    plain = str(value) if isinstance(value, Path) else value
    return yaml.safe_dump([plain], default_flow_style=True, width=1000).strip()[1:-1]
