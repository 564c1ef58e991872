"""What every section of the configuration is made of.

    class RecordingSettings(Section):
        \"\"\"Clips of events.\"\"\"

        enabled: Annotated[bool, about("Record a clip for every event.")] = True
        pre_roll_s: Annotated[float, duration("Video kept before the motion.", le=60)] = 3.0
        ring_bytes: Annotated[int, size("Memory for the pre-roll.", ge=MB)] = 32 * MB

In the file a key has no unit suffix, because its value carries the unit: `pre_roll: 3s`.
A field may be a bool, int, float, str, Path, Literal, Section, tuple (fixed or `X, ...`),
`dict[str, X]`, or `X | None`. Bounds and help text are checked and documented from here alone.
"""

from typing import Any, dataclass_transform

import msgspec

KB, MB, GB, TB = 10**3, 10**6, 10**9, 10**12
MINUTE_S, HOUR_S, DAY_S = 60.0, 3600.0, 86400.0


def key_of(field_name: str) -> str:
    return field_name.removesuffix("_s").removesuffix("_bytes")


@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))
class Section(msgspec.Struct, frozen=True, rename=key_of):
    """A mapping in the configuration file. Its docstring is its help text."""


class SettingError(ValueError):
    """Raised by a section's `__post_init__`; the loader adds the file and the line of `key`.

    `key` is spelt as in the file, and may lead into the section: `zones.2.name`.
    """

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key}: {cause}")
        self.key = key
        self.cause = cause


def about(text: str, *, default: str | None = None, **bounds: Any) -> msgspec.Meta:
    """Help text and bounds (ge, gt, le, lt, min_length, max_length, pattern) of a setting.

    `default` describes in words a default that depends on the machine.
    """
    return msgspec.Meta(description=text, extra={"default": default}, **bounds)


def duration(text: str, **bounds: float) -> msgspec.Meta:
    """A float of seconds, written `3s` or `500ms`. Never negative."""
    return _quantity("duration", text, bounds)


def size(text: str, **bounds: int) -> msgspec.Meta:
    """An int of bytes, written `8GB` or `64MiB`. Never negative."""
    return _quantity("size", text, bounds)


def _quantity(unit: str, text: str, bounds: dict[str, Any]) -> msgspec.Meta:
    return msgspec.Meta(description=text, extra={"unit": unit}, **bounds)
