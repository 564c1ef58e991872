"""Turns records into rows, within one transaction."""

import sqlite3
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cache
from pathlib import Path

import msgspec

from stirwatch.storage.catalogue import blind_spans
from stirwatch.storage.catalogue.logged import Details, Logged, unix_s
from stirwatch.storage.layout import EventFiles, FileName, Footage, parse_name
from stirwatch.storage.volume import size_on_disk

_ADD_FILE = (
    "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    " ON CONFLICT DO UPDATE SET seq = excluded.seq, size_bytes = excluded.size_bytes"
)


class Intake:
    """`kept_stems` and `ages` are what an earlier catalogue knew."""

    def __init__(
        self,
        db: sqlite3.Connection,
        root: Path,
        trusted_now: Callable[[], float | None],
        kept_stems: Container[str],
        ages: Mapping[int, float],
    ) -> None:
        self._db, self._root, self._trusted_now = db, root, cache(trusted_now)
        self._kept_stems, self._ages = kept_stems, ages

    def add(self, record: Logged) -> None:
        event, run = record.event, self._db.execute
        match record.type:
            case "motion_start" if event == record.seq:
                stem = EventFiles(record.seq, record.time).stem
                self._add_entry(record.seq, Footage.EVENT, stem, record, None)
                self._label(event, "zone", record.zones)
            case "motion_update":
                self._label(event, "zone", record.zones)
            case "object" if record.kind:
                self._label(event, "object", [record.kind])
            case "motion_end":
                self._label(event, "zone", record.zones)
                self._label(event, "object", record.objects)
                boxes = record.peak.boxes if record.peak else ()
                details = msgspec.json.encode(Details(boxes)) if boxes else None
                run(
                    "UPDATE entries SET duration_s = ?, interrupted = interrupted OR ?,"
                    " details = ifnull(?, details) WHERE id = ?",
                    (record.duration_s, record.reason == "interrupted", details, event),
                )
            case "snapshot" | "clip" | "activity" | "segment":
                self._add_footage(record)
            case "clip_failed":
                run("UPDATE entries SET clip_failure = ? WHERE id = ?", (record.reason, event))
            case "kept":
                run("UPDATE entries SET kept = ? WHERE id = ?", (record.kept, event))
            case "deleted":  # its files went first, so a damaged line can't take another's
                run(
                    "DELETE FROM entries WHERE id = ?1"
                    " AND NOT (SELECT count(size_bytes) FROM files WHERE entry = ?1)",
                    (event,),
                )
            case _:
                blind_spans.add(self._db, record)

    def adopt(self, path: str, name: FileName, even_unknown: bool) -> int:
        """Count a file that no record names. Returns its size, or 0 if it is left alone."""
        entry = entry_of(self._db, name)
        if entry is None and even_unknown:
            (lowest,) = self._db.execute(
                "SELECT min(0, ifnull(min(id), 0)) FROM entries"
            ).fetchone()
            self._add_startless(name.event or lowest - 1, name, 0.0)
            entry = entry_of(self._db, name)  # still None if another event has its id
        if entry is None:
            return 0
        return self._add_file(entry, path, name, Logged(0, "", name.time, 0.0))

    def _add_footage(self, record: Logged) -> None:
        paths = filter(None, (record.path, record.mask, record.snapshot))
        names = {
            path: name
            for path in paths
            if (name := parse_name(path)) and name.event == record.event
        }
        name = next(iter(names.values()), None)
        if record.type in ("activity", "segment"):
            entry = entry_of(self._db, name) if name else None
            if entry is None:
                entry, footage = record.seq, Footage[record.type.upper()]
                stem = name.stem if name else str(entry)
                self._add_entry(entry, footage, stem, record, record.duration_s)
                self._label(entry, "zone", record.zones)
        elif name and name.event is not None:
            entry = name.event
            if not self._db.execute("SELECT 1 FROM entries WHERE id = ?", (entry,)).fetchone():
                self._add_startless(entry, name, record.duration_s)
        else:
            return
        for path, name in names.items():
            self._add_file(entry, path, name, record)
        if record.interrupted:
            self._db.execute("UPDATE entries SET interrupted = 1 WHERE id = ?", (entry,))

    def _add_entry(
        self, entry: int, footage: Footage, stem: str, record: Logged, duration_s: float | None
    ) -> None:
        details = msgspec.json.encode(Details(record.boxes, record.reason, record.score))
        self._db.execute(
            "INSERT OR IGNORE INTO entries (id, footage, stem, day, time, start_unix_s, offset_s,"
            " duration_s, details, aged_from, kept) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(entry, footage, stem, record.time[:10], record.time, unix_s(record.time)),
                *(record.offset_s if record.seq else None, duration_s, details),
                *(self._ages.get(entry) or self._trusted_now(), stem in self._kept_stems),
            ),
        )

    def _add_startless(self, entry: int, name: FileName, duration_s: float) -> None:
        self._add_entry(entry, name.footage, name.stem, Logged(0, "", name.time, 0.0), duration_s)

    def _add_file(self, entry: int, path: str, name: FileName, record: Logged) -> int:
        try:
            size_bytes = size_on_disk(f"{self._root}/{path}")
        except OSError:  # its folder is locked
            size_bytes = max(0, min(record.size_bytes, 2**32))
        video: tuple[object, ...] = (None,) * 4
        if path.endswith(".mp4"):
            start_s = record.offset_s if record.type == "segment" else record.start_s
            query = "SELECT start_unix_s + ifnull(? - offset_s, 0) FROM entries WHERE id = ?"
            (start_unix_s,) = self._db.execute(
                query, (start_s if record.seq else None, entry)
            ).fetchone()
            length_s = record.video_s if record.type == "activity" else record.duration_s
            video = (name.part, start_unix_s, length_s, record.interrupted)
        self._db.execute(_ADD_FILE, (entry, path, record.seq, size_bytes, *video))
        return size_bytes or 0

    def _label(self, entry: int | None, facet: str, names: Iterable[str]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO labels SELECT id, ?2, ?3,"
            " (SELECT count(*) FROM labels WHERE entry = ?1) FROM entries WHERE id = ?1",
            [(entry, facet, name) for name in names],
        )


def entry_of(db: sqlite3.Connection, name: FileName) -> int | None:
    """The entry that a file of this name belongs to."""
    test = "footage < 2" if name.event is None else f"id = {name.event}"
    row = db.execute(f"SELECT id FROM entries WHERE stem = ? AND {test}", (name.stem,)).fetchone()
    return int(row[0]) if row else None
