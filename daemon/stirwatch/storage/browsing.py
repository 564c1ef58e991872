"""Reads the catalogue, from any thread or process. Raises OSError while storage is failing."""

import os
import sqlite3
from contextlib import AbstractContextManager
from datetime import date, datetime, time, timedelta
from pathlib import Path

from stirwatch.model.archive import (
    BlindSpan,
    Neighbours,
    StoredActivity,
    StoredEvent,
    Timeline,
    VideoPart,
)
from stirwatch.storage.catalogue import blind_spans, database, queries
from stirwatch.storage.catalogue.queries import MAX_ID, EntryRow, Wanted
from stirwatch.storage.layout import CATALOGUE, Footage


class Browser:
    """The reading half of an `Archive`. What it says of files, it has asked the disk."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def days(self) -> list[tuple[str, int]]:
        with self._reading() as db:
            return queries.days(db)

    def zones(self) -> list[str]:
        """Every zone that anything stored has touched."""
        with self._reading() as db:
            return queries.label_names(db, "zone")

    def events(
        self,
        *,
        day: str | None = None,
        zone: str | None = None,
        kind: str | None = None,
        kept: bool = False,
        before: int | None = None,
        limit: int = 100,
        since_unix_s: float | None = None,
    ) -> list[StoredEvent]:
        wanted = Wanted(Footage.EVENT, day, zone, kind, kept, since_unix_s)
        return [self._event(row) for row in self._newest(wanted, before, limit)]

    def activities(
        self,
        *,
        day: str | None = None,
        zone: str | None = None,
        kept: bool = False,
        limit: int = 100,
        since_unix_s: float | None = None,
    ) -> list[StoredActivity]:
        wanted = Wanted(Footage.ACTIVITY, day, zone, None, kept, since_unix_s)
        return [self._activity(row) for row in self._newest(wanted, None, limit)]

    def event(self, event: int) -> StoredEvent | None:
        row = self._row(event, Footage.EVENT)
        return self._event(row) if row else None

    def activity(self, activity: int) -> StoredActivity | None:
        row = self._row(activity, Footage.ACTIVITY)
        return self._activity(row) if row else None

    def neighbours(
        self, event: int, *, zone: str | None = None, kind: str | None = None, kept: bool = False
    ) -> Neighbours:
        wanted = Wanted(zone=zone, kind=kind, kept=kept)
        with self._reading() as db:
            sides = [queries.matching(db, wanted, event, 1, later=side) for side in (False, True)]
        return Neighbours(*(side[0] if side else None for side in sides))

    def blind_spans(self, from_unix_s: float, until_unix_s: float) -> list[BlindSpan]:
        with self._reading() as db:
            return blind_spans.between(db, from_unix_s, until_unix_s)

    def timeline(self, day: str) -> Timeline:
        parsed = date.fromisoformat(day)
        from_s, until_s = midnights(parsed)
        with self._reading() as db:
            rows = queries.entries(db, queries.touching(db, parsed, from_s))
            blind = blind_spans.between(db, from_s, until_s)
        events, activity, segments = (
            [row for row in rows if row.footage == footage]
            for footage in (Footage.EVENT, Footage.ACTIVITY, Footage.SEGMENT)
        )
        return Timeline(
            *(parsed.isoformat(), from_s, until_s),
            events=list(map(self._event, events)),
            activity=list(map(self._activity, activity)),
            segments=[part for row in segments for part in _parts(row, self._removed(row))],
            blind=blind,
        )

    def _reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return database.transaction(self.root / CATALOGUE, "ro")

    def _is_recording(self, event: int) -> bool:
        return False

    def _newest(self, wanted: Wanted, before: int | None, limit: int) -> list[EntryRow]:
        with self._reading() as db:
            ids = queries.matching(db, wanted, MAX_ID if before is None else before, limit)
            return queries.entries(db, ids)[::-1]

    def _row(self, entry: int, footage: Footage) -> EntryRow | None:
        with self._reading() as db:
            return next(
                (row for row in queries.entries(db, [entry]) if row.footage == footage), None
            )

    def _removed(self, row: EntryRow) -> tuple[str, ...]:
        root = str(self.root)
        return tuple(
            file.path
            for file in row.files
            if not os.access(f"{root}/{file.path}", os.F_OK, effective_ids=True)
        )

    def _event(self, row: EntryRow) -> StoredEvent:
        removed = self._removed(row)
        paths = [file.path for file in row.files if file.path not in removed]
        paths.sort(key=lambda path: ("-start." not in path, "-peak." not in path))
        snapshots, masks, clips = (
            tuple(path for path in paths if path.endswith(kind)) for kind in ("jpg", "png", "mp4")
        )
        return StoredEvent(
            *(row.id, row.time, row.duration_s, row.zones, snapshots, masks, clips),
            interrupted=bool(row.interrupted),
            start_unix_s=row.start_unix_s,
            objects=row.objects,
            boxes=row.details.boxes,
            kept=bool(row.kept),
            parts=_parts(row, removed),
            removed=removed,
            clip_failure=row.clip_failure,
            recording=self._is_recording(row.id),
        )

    def _activity(self, row: EntryRow) -> StoredActivity:
        removed, details = self._removed(row), row.details
        pictures = (file.path for file in row.files if not file.part and file.path not in removed)
        return StoredActivity(
            *(row.id, row.time, row.start_unix_s, row.duration_s or 0.0),
            *(details.reason, details.score, row.zones, details.boxes),
            snapshot=next(pictures, None),
            parts=_parts(row, removed),
            removed=removed,
            kept=bool(row.kept),
        )


def midnights(day: date) -> tuple[float, float]:
    """When a day begins and ends, in Unix time."""
    if not 1 < day.year < date.max.year:
        raise ValueError(f"{day} is out of range")
    begins = datetime.combine(day, time())
    return begins.timestamp(), (begins + timedelta(days=1)).timestamp()


def _parts(row: EntryRow, removed: tuple[str, ...]) -> tuple[VideoPart, ...]:
    return tuple(
        VideoPart(part, path, round(start_s, 3), duration_s, bool(interrupted), path in removed)
        for path, part, start_s, duration_s, interrupted in row.files
        if part
    )
