import re
from typing import Annotated, Literal

from stirwatch.settings.base import Section, SettingError, about

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun", "weekdays", "weekends", "daily"]
DAY_MIN = 24 * 60

_WEEKDAYS = {name: [n] for n, name in enumerate(["mon", "tue", "wed", "thu", "fri", "sat", "sun"])}
_WEEKDAYS |= {"weekdays": [0, 1, 2, 3, 4], "weekends": [5, 6], "daily": [0, 1, 2, 3, 4, 5, 6]}


class ArmedPeriod(Section):
    """A stretch of the week, in the board's local time."""

    days: Annotated[tuple[Day, ...], about("The days on which it starts.", min_length=1)] = (
        "daily",
    )
    start: Annotated[str, about("The time of day at which it starts.")] = "00:00"
    end: Annotated[str, about("When it ends: on the next day, if before the start.")] = "24:00"

    def __post_init__(self) -> None:
        if _minute("start", self.start) == _minute("end", self.end):
            raise SettingError("end", "is the same as start; for whole days, leave both out")

    def spans(self) -> list[tuple[int, int]]:
        """Each day's start in minutes after Monday 00:00, and its length in minutes."""
        start = _minute("start", self.start)
        length = (_minute("end", self.end) - start) % DAY_MIN or DAY_MIN
        return [(day * DAY_MIN + start, length) for name in self.days for day in _WEEKDAYS[name]]


def _minute(key: str, text: str) -> int:
    match = re.fullmatch(r"(\d?\d):([0-5]\d)(:00)?", text.strip())
    if not match or (minute := int(match[1]) * 60 + int(match[2])) > DAY_MIN:
        raise SettingError(key, f"must be a 24-hour time such as 07:30 or 22:00, not {text!r}")
    return minute
