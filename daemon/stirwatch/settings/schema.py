"""A section's annotations, in the form that the loader and the reference both use."""

from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec

from stirwatch.settings.base import Section
from stirwatch.settings.units import format_duration, format_size


@dataclass(frozen=True)
class Shape:
    """What a value may be."""

    kind: Any  # a class, or Literal
    args: tuple[Any, ...]
    optional: bool
    meta: msgspec.Meta

    @property
    def is_section(self) -> bool:
        return isinstance(self.kind, type) and issubclass(self.kind, Section)

    @property
    def unit(self) -> str | None:
        return (self.meta.extra or {}).get("unit")

    def spell(self, number: float) -> str:
        if self.unit == "duration":
            return format_duration(number)
        return format_size(number) if self.unit == "size" else f"{number:.10g}"

    def bounds(self) -> str:
        """In words, such as `from 0 to 1`; empty if there are none."""
        meta = self.meta
        if meta.ge is not None and meta.le is not None:
            return f"from {self.spell(meta.ge)} to {self.spell(meta.le)}"
        limits = {"at least": meta.ge, "over": meta.gt, "at most": meta.le, "under": meta.lt}
        return " and ".join(
            f"{words} {self.spell(limit)}" for words, limit in limits.items() if limit is not None
        )

    def holds(self, number: float) -> bool:
        meta = self.meta
        return (
            (meta.ge is None or number >= meta.ge)
            and (meta.gt is None or number > meta.gt)
            and (meta.le is None or number <= meta.le)
            and (meta.lt is None or number < meta.lt)
        )


def shape_of(annotation: Any) -> Shape:
    optional = False
    metas: list[msgspec.Meta] = []
    while True:
        origin, args = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            annotation = args[0]
            metas += args[1:]
        elif origin in (Union, UnionType):
            (annotation,) = (arg for arg in args if arg is not NoneType)
            optional = True
        else:
            return Shape(origin or annotation, args, optional, _merged(metas))


def _merged(metas: list[msgspec.Meta]) -> msgspec.Meta:
    """An alias may give the bounds, and the field that uses it the help text."""
    names = ("ge", "gt", "le", "lt", "min_length", "max_length", "pattern", "description")
    given = {n: getattr(m, n) for m in metas for n in names if getattr(m, n) is not None}
    extra = {key: value for m in metas for key, value in (m.extra or {}).items() if value}
    return msgspec.Meta(extra=extra, **given)


@cache
def fields_of(section: type[Section]) -> dict[str, tuple[msgspec.structs.FieldInfo, Shape]]:
    """By the key that the file uses."""
    return {f.encode_name: (f, shape_of(f.type)) for f in msgspec.structs.fields(section)}
