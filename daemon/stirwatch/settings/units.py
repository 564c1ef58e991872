"""Durations and sizes as people write them. The parsers raise ValueError with a hint."""

import re

from stirwatch.settings.base import DAY_S, GB, HOUR_S, KB, MB, MINUTE_S, TB

_SECONDS = {
    name: seconds
    for seconds, names in {
        0.001: "ms msec millisecond milliseconds",
        1.0: "s sec secs second seconds",
        MINUTE_S: "m min mins minute minutes",
        HOUR_S: "h hr hrs hour hours",
        DAY_S: "d day days",
        7 * DAY_S: "w week weeks",
    }.items()
    for name in names.split()
}
_BYTES = {"": 1, "b": 1} | {
    prefix + ending: base**power
    for power, prefix in enumerate("kmgt", 1)
    for ending, base in (("", 1000), ("b", 1000), ("ib", 1024))
}
_QUANTITY = r"(\d{1,15}(?:\.\d{1,9})?|\.\d{1,9})\s*([A-Za-z]*)"


def parse_duration(text: str, *, bare_is_seconds: bool = False) -> float:
    """Seconds from `3s`, `500ms`, `1h 30min` or `14 days`."""
    text = text.strip()
    if bare := re.fullmatch(_QUANTITY, text):
        if not bare[2] and (bare_is_seconds or float(bare[1]) == 0):
            return float(bare[1])
        if not bare[2]:
            raise ValueError(f"{text} needs a unit, as in {text}s, {text}min or {text}d")
    parts = re.findall(_QUANTITY, text)
    # A capital M is as likely to mean months as minutes.
    known = all(unit.lower() in _SECONDS and unit != "M" for _, unit in parts)
    if not parts or not known or re.sub(_QUANTITY, "", text).strip():
        raise ValueError(f"{text!r} is not a duration: write it like 500ms, 1.5s, 10min or 14d")
    return sum(float(number) * _SECONDS[unit.lower()] for number, unit in parts)


def parse_size(text: str) -> int:
    """Bytes from `8GB` (powers of 1000) or `64MiB` (powers of 1024)."""
    match = re.fullmatch(_QUANTITY, text.strip())
    if not match or match[2].lower() not in _BYTES:
        raise ValueError(f"{text!r} is not a size: write it like 500MB, 1.5GB or 64MiB")
    return round(float(match[1]) * _BYTES[match[2].lower()])


def format_duration(seconds: float) -> str:
    for unit in ("d", "h", "min"):
        if seconds and seconds % _SECONDS[unit] == 0:
            return f"{seconds / _SECONDS[unit]:g}{unit}"
    return f"{seconds * 1000:g}ms" if 0 < seconds < 1 else f"{seconds:g}s"


def format_size(size_bytes: float) -> str:
    for unit, each in (("TB", TB), ("GB", GB), ("MB", MB), ("kB", KB)):
        if size_bytes >= each:
            return f"{size_bytes / each:.4g}{unit}"
    return f"{size_bytes:g}B"
