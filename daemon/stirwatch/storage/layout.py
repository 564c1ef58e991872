"""The names under the storage folder. Paths in records and in the catalogue are relative to it."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

EVENTS, PARTIAL, STATE = "events", "partial", "state"
FOLDERS = (STATE, EVENTS, PARTIAL, "masks", "snapshots", "clips")
CATALOGUE = f"{STATE}/catalogue.sqlite3"

Moment: TypeAlias = Literal["start", "peak"]
MOMENTS: tuple[Moment, ...] = ("start", "peak")

_OURS = re.compile(
    r"(?:masks|snapshots|clips)/\d{4}-\d\d-\d\d/\d\d-\d\d-\d\d_(\d+)(?:-\w+)?\.(?:png|jpg|mp4)",
    re.ASCII,
)


@dataclass(frozen=True, slots=True)
class EventFiles:
    """The date is for people. The id alone keeps names apart, whatever the clock does."""

    event: int
    time: str  # of its motion_start

    def mask(self, moment: Moment) -> str:
        return f"masks/{self._stem}-{moment}.png"

    def snapshot(self, moment: Moment) -> str:
        return f"snapshots/{self._stem}-{moment}.jpg"

    def clip(self, part: int) -> str:
        return f"clips/{self._stem}.mp4" if part == 1 else f"clips/{self._stem}-{part}.mp4"

    @property
    def _stem(self) -> str:
        return f"{self.time[:10]}/{self.time[11:19].replace(':', '-')}_{self.event}"


def event_of(path: str) -> int | None:
    """None unless the path is one that we would give a file."""
    match = _OURS.fullmatch(path)
    return int(match[1]) if match else None


def partial_of(path: str) -> str:
    """Where a file is written until it is finished."""
    return f"{PARTIAL}/{path.replace('/', '+')}.part"


def final_of(partial_name: str) -> str:
    return partial_name.removesuffix(".part").replace("+", "/")
