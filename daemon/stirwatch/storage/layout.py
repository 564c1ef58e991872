"""The names under the storage folder. Paths in records and in the catalogue are relative to it.

The date in a name is for people. What follows it keeps names apart, whatever the clock does.
"""

import os
import re
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from stirwatch.model.clock import rfc3339

EVENTS, PARTIAL, STATE = "events", "partial", "state"
FOOTAGE_FOLDERS = ("masks", "snapshots", "clips", "activity", "segments")
FOLDERS = (STATE, EVENTS, PARTIAL, *FOOTAGE_FOLDERS)
CATALOGUE = f"{STATE}/catalogue.sqlite3"
DAY_FOLDER = re.compile(r"(\d{4}-\d\d-\d\d)[b-z]?", re.ASCII)

_OURS = re.compile(
    rf"(?:(?:masks|snapshots|clips)|(activity|segments))/{DAY_FOLDER.pattern}"
    r"(/\d\d-\d\d-\d\d_(?(1)[0-9a-f]{12}|(\d{1,18})))(?:-(\w{1,18}))?\.(?:png|jpg|mp4)",
    re.ASCII,
)


class Footage(IntEnum):
    """In the order in which retention removes them."""

    SEGMENT = 0
    ACTIVITY = 1
    EVENT = 2


@dataclass(frozen=True, slots=True)
class EventFiles:
    event: int
    time: str  # of its motion_start

    @property
    def stem(self) -> str:
        return _stem(self.time, str(self.event))

    def mask(self, label: str) -> str:
        return f"masks/{self.stem}-{label}.png"

    def snapshot(self, label: str) -> str:
        return f"snapshots/{self.stem}-{label}.jpg"

    def clip(self, part: int) -> str:
        return video_path("clips", self.stem, part)


class FileName(NamedTuple):
    footage: Footage
    stem: str  # shared by the files of one event, activity or segment
    event: int | None
    label: str  # a picture's moment, or the number of a video's part after the first

    @property
    def part(self) -> int:
        return int(self.label) if self.label.isdecimal() else 1

    @property
    def time(self) -> str:
        """To the second, and in today's time zone: for a file whose record is lost."""
        try:
            return rfc3339(datetime.strptime(self.stem[:19], "%Y-%m-%d/%H-%M-%S").timestamp())
        except (ValueError, OverflowError):
            return rfc3339(0)


def parse_name(path: str) -> FileName | None:
    """None unless the path is one that we would give a file."""
    if not (match := _OURS.fullmatch(path)):
        return None
    folder, day, rest, event, label = match.groups()
    if event:
        return FileName(Footage.EVENT, day + rest, int(event), label or "")
    footage = Footage.ACTIVITY if folder == "activity" else Footage.SEGMENT
    return FileName(footage, day + rest, None, label or "")


def random_stem(time: str) -> str:
    """For footage that has no `seq` until it is stored."""
    return _stem(time, os.urandom(6).hex())


def video_path(folder: str, stem: str, part: int) -> str:
    return f"{folder}/{stem}.mp4" if part == 1 else f"{folder}/{stem}-{part}.mp4"


def writable_place(root: Path, path: str) -> str:
    """The path itself, or if its day's folder is locked, one in 2027-01-02b beside it."""
    top, day, name = path.split("/")
    for letter in ("", *"bcdefghijklmnopqrstuvwxyz"):
        folder = root / top / (day + letter)
        if is_writable(folder) or not folder.exists():
            return f"{top}/{folder.name}/{name}"
    return path


def is_writable(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.W_OK | os.X_OK, effective_ids=True)


def partial_of(path: str, suffix: str = ".part") -> str:
    """Where a file is written until it is finished."""
    return f"{PARTIAL}/{path.replace('/', '+')}{suffix}"


def final_of(partial_name: str) -> str:
    return partial_name.rpartition(".")[0].replace("+", "/")


def _stem(time: str, key: str) -> str:
    return f"{time[:10]}/{time[11:19].replace(':', '-')}_{key}"
