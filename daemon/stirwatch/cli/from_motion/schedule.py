"""motionEye's working schedule as armed periods."""

import re
from typing import Any

from stirwatch.cli.from_motion.reading import Options

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_START, _END = "00:00", "24:00"


def schedule_section(options: Options) -> list[dict[str, Any]]:
    """It has `from-to` for each day, between bars, and detects during those hours or outside."""
    hours = options.text("@working_schedule").split("|")
    is_during = options.text("@working_schedule_type") == "during"
    if len(hours) < len(_DAYS):
        return []
    days_by_period: dict[tuple[str, str], list[str]] = {}
    for day, text in zip(_DAYS, hours, strict=False):
        start, end = _hours(text)
        if start > end:
            options.note("@working_schedule", f"{day} ends before it starts, so it never applied")
            start = end = _START
        for period in [(start, end)] if is_during else [(_START, start), (end, _END)]:
            if period[0] < period[1]:
                days_by_period.setdefault(period, []).append(day)
    if not days_by_period:
        options.note("@working_schedule", "it never detects; this camera is always armed")
    return [{"days": days, "start": a, "end": b} for (a, b), days in days_by_period.items()]


def _hours(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"(\d?\d:\d\d)-(\d?\d:\d\d)", text.strip())):
        return _START, _START
    start, end = (time.zfill(5) for time in match.groups())
    return start, _END if end == "23:59" else end
