"""What browsing asks of the catalogue."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import msgspec

from stirwatch.storage.catalogue.logged import Details
from stirwatch.storage.layout import Footage

MAX_ID = 2**63 - 1
_decode_details = msgspec.json.Decoder(Details).decode


@dataclass(frozen=True, slots=True)
class Wanted:
    """Which entries. A filter that is None lets all through."""

    footage: Footage = Footage.EVENT
    day: str | None = None
    zone: str | None = None
    kind: str | None = None
    kept: bool = False
    since_unix_s: float | None = None


class FileRow(NamedTuple):
    path: str
    part: int | None  # this and the rest are a video's
    start_unix_s: float
    duration_s: float
    interrupted: int


class EntryRow(NamedTuple):
    id: int
    footage: int
    time: str
    start_unix_s: float
    duration_s: float | None
    clip_failure: str | None
    interrupted: int
    kept: int
    details: Details
    zones: tuple[str, ...]
    objects: tuple[str, ...]
    files: list[FileRow]


def days(db: sqlite3.Connection) -> list[tuple[str, int]]:
    query = "SELECT day, sum(footage = 2) FROM entries GROUP BY day ORDER BY day DESC"
    return db.execute(query).fetchall()


def label_names(db: sqlite3.Connection, facet: str) -> list[str]:
    query = "SELECT DISTINCT name FROM labels WHERE facet = ? ORDER BY name"
    return [name for (name,) in db.execute(query, (facet,))]


def matching(
    db: sqlite3.Connection, wanted: Wanted, beyond: int, limit: int, *, later: bool = False
) -> list[int]:
    """The nearest ids before `beyond`, or after it, walking whichever index holds the fewest."""
    labels = [
        each for each in (("object", wanted.kind), ("zone", wanted.zone)) if each[1] is not None
    ]
    source, key = "entries INDEXED BY entries_by_footage", "id"
    tests: dict[str, tuple[object, ...]] = {"footage = ? AND NOT doomed": (wanted.footage,)}
    if wanted.day is not None:
        source, tests["day = ?"] = "entries INDEXED BY entries_by_day", (wanted.day,)
    elif wanted.kept:
        source = "entries INDEXED BY kept_entries"
    elif labels:
        source, key = "labels CROSS JOIN entries ON id = entry", "entry"
        tests["facet = ? AND name = ?"] = labels.pop(0)
    for facet, name in labels:
        has_label = f"SELECT 1 FROM labels WHERE entry = id AND facet = '{facet}' AND name = ?"
        tests[f"EXISTS ({has_label})"] = (name,)
    if wanted.kept:
        tests["kept"] = ()
    if wanted.since_unix_s is not None:
        tests["start_unix_s >= ?"] = (wanted.since_unix_s,)
    tests[f"{key} {'>' if later else '<'} ?"] = (_clamped(beyond),)
    rows = db.execute(
        f"SELECT id FROM {source} WHERE {' AND '.join(tests)}"
        f" ORDER BY {key} {'' if later else 'DESC'} LIMIT ?",
        [*(value for values in tests.values() for value in values), _clamped(limit)],
    )
    return [entry for (entry,) in rows]


def touching(db: sqlite3.Connection, day: date, midnight_unix_s: float) -> list[int]:
    """The entries of a day, and those of the day before that run into it."""
    rows = db.execute(
        "SELECT id FROM entries WHERE day = ? UNION ALL"
        " SELECT id FROM entries WHERE day = ? AND start_unix_s + ifnull(duration_s, 1e9) > ?",
        (day.isoformat(), (day - timedelta(days=1)).isoformat(), midnight_unix_s),
    )
    return [entry for (entry,) in rows]


def entries(db: sqlite3.Connection, ids: list[int]) -> list[EntryRow]:
    """Oldest first, in three queries however many they are."""
    listed = f"IN ({', '.join(str(_clamped(each)) for each in ids)})"
    labels: dict[tuple[int, str], tuple[str, ...]] = defaultdict(tuple)
    for entry, facet, name in db.execute(
        f"SELECT entry, facet, name FROM labels WHERE entry {listed} ORDER BY entry, rank"
    ):
        labels[entry, facet] += (name,)
    files = defaultdict(list)
    for row in db.execute(
        "SELECT entry, path, part, start_unix_s, duration_s, interrupted FROM files"
        f" WHERE entry {listed} ORDER BY entry, part, seq"
    ):
        files[row[0]].append(FileRow._make(row[1:]))
    rows = db.execute(
        "SELECT id, footage, time, start_unix_s, duration_s, clip_failure, interrupted, kept,"
        f" details FROM entries WHERE id {listed} AND NOT doomed ORDER BY id"
    )
    return [
        EntryRow._make(
            (
                *row[:-1],
                _decode_details(row[-1]),
                *(labels[row[0], "zone"], labels[row[0], "object"], files[row[0]]),
            )
        )
        for row in rows
    ]


def _clamped(number: int) -> int:
    return max(-MAX_ID, min(number, MAX_ID))
