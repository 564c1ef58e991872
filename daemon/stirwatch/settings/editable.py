"""The settings that the page may read and change, as JSON shaped like the file.

This is an allow-list, and the helper that saves as root trusts nothing else. Whatever it names must
never come to hold a credential, a command, a path or an address.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from stirwatch.settings.root import Settings
from stirwatch.settings.schema import Shape, fields_of, shape_of

EDITABLE = ("detection", "privacy", "events", "recording", "schedule")
EDITABLE_OF_SOURCE = ("rotate", "hflip", "vflip")
_MAX_ITEMS = 16  # where a setting states no limit; the loader checks the exact ones

Key = tuple[str, ...]


class NotEditable(ValueError):
    pass


def editable_values(settings: Settings) -> dict[str, Any]:
    """Settings that are unset are left out."""
    values: dict[str, Any] = _value(settings, shape_of(Settings), ())
    return values


def editable_form() -> list[dict[str, Any]]:
    """What a form needs to know of each setting: its kind, help text, bounds and choices."""
    fields: list[dict[str, Any]] = _describe(shape_of(Settings), ())["fields"]
    return fields


def check_editable(changes: Any, shape: Shape | None = None, key: Key = ()) -> None:
    """Raises NotEditable, or ValueError for the wrong kind of value. The loader does the rest."""
    shape = shape or shape_of(Settings)
    name = ".".join(key) or "the settings"
    if changes is None and key and key != ("source",):
        return
    # Twice, since a patch may remove as many entries as it adds.
    most = shape.meta.max_length or _MAX_ITEMS
    if isinstance(changes, Mapping | list) and len(changes) > 2 * most:
        raise ValueError(f"{name}: may have at most {most} entries")
    if shape.is_section or shape.kind is dict:
        if not isinstance(changes, Mapping):
            raise ValueError(f"{name}: must be an object")
        fields = dict(_fields(shape, key)) if shape.is_section else {}
        for inner, value in changes.items():
            if shape.is_section and inner not in fields:
                raise NotEditable(f"{'.'.join((*key, inner))}: not a setting that may be changed")
            if len(inner) > 64:
                raise ValueError(f"{name}: a name may have at most 64 characters")
            check_editable(value, fields.get(inner) or shape_of(shape.args[1]), (*key, inner))
    elif shape.kind is tuple:
        if not isinstance(changes, list):
            raise ValueError(f"{name}: must be a list")
        for index, item in enumerate(changes):
            check_editable(item, shape_of(shape.args[0]), (*key, str(index)))
    elif not isinstance(changes, str | int | float):
        raise ValueError(f"{name}: must be a single value")


def _fields(section: Shape, key: Key) -> Iterator[tuple[str, Shape]]:
    fields = fields_of(section.kind)
    allowed = {(): (*EDITABLE, "source"), ("source",): EDITABLE_OF_SOURCE}.get(key, fields)
    return ((name, fields[name][1]) for name in allowed)


def _value(value: Any, shape: Shape, key: Key) -> Any:
    if shape.is_section:
        fields = fields_of(shape.kind)
        return {
            name: _value(given, inner, (*key, name))
            for name, inner in _fields(shape, key)
            if (given := getattr(value, fields[name][0].name)) is not None
        }
    if shape.kind is dict:
        return {name: _value(value[name], shape_of(shape.args[1]), (*key, "")) for name in value}
    if shape.kind is tuple:
        return [_value(item, shape_of(shape.args[0]), (*key, "")) for item in value]
    return shape.spell(value) if shape.unit else value


def _describe(shape: Shape, key: Key) -> dict[str, Any]:
    meta = shape.meta
    about = {"help": meta.description or "", "optional": shape.optional}
    if shape.is_section:
        fields = []
        for name, inner in _fields(shape, key):
            default = fields_of(shape.kind)[name][0].default
            is_plain = isinstance(default, str | int | float | tuple)
            known = {"key": name, "default": _value(default, inner, key) if is_plain else None}
            fields.append(known | _describe(inner, (*key, name)))
        summary = (shape.kind.__doc__ or "").partition("\n")[0]
        return about | {"kind": "section", "help": meta.description or summary, "fields": fields}
    if shape.kind in (dict, tuple):
        kind, item = ("named", shape.args[1]) if shape.kind is dict else ("list", shape.args[0])
        item_about = _describe(shape_of(item), (*key, ""))
        return about | {"kind": kind, "item": item_about, "max": meta.max_length}
    if shape.kind is Literal:
        return about | {"kind": "choice", "choices": shape.args}
    kind = shape.unit or {bool: "switch", int: "whole", float: "number", str: "text"}[shape.kind]
    least = meta.ge if meta.ge is not None else meta.gt
    return about | {"kind": kind, "bounds": shape.bounds(), "min": least, "max": meta.le}
