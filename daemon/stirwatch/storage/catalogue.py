"""Keeps the catalogue in step with the log. Used by the storage thread alone."""

import logging
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from itertools import islice, takewhile
from pathlib import Path

import msgspec

from stirwatch.storage import database
from stirwatch.storage.layout import CATALOGUE, EVENTS, event_of
from stirwatch.storage.log_files import read_lines

log = logging.getLogger(__name__)

_RECORDS_A_TRANSACTION = 20_000
_BLOCK_BYTES = 4096


class _Entry(msgspec.Struct):
    """What the catalogue takes from a record, of this release or any other."""

    seq: int
    type: str
    time: str
    offset_s: float
    event: int | None = None
    zones: tuple[str, ...] = ()
    duration_s: float = 0.0
    reason: str = ""
    interrupted: bool = False
    path: str = ""
    mask: str = ""


_decode = msgspec.json.Decoder(_Entry).decode


def on_disk_bytes(size_bytes: int) -> int:
    return -(-size_bytes // _BLOCK_BYTES) * _BLOCK_BYTES


class Catalogue:
    def __init__(self, root: Path, trusted_now: Callable[[], float | None]) -> None:
        self.seq = self.events = self.size_bytes = 0  # the size includes the catalogue's own
        self._root, self._path = root, root / CATALOGUE
        self._trusted_now = trusted_now

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return database.transaction(self._path)

    def read_totals(self) -> None:
        with self.transaction() as db:
            self.seq, self.events, files_bytes = db.execute("SELECT * FROM totals").fetchone()
        self.size_bytes = files_bytes + self._path.stat().st_size

    def start_again(self, why: OSError) -> None:
        if self._path.exists():
            log.warning("%s: making it again from the event log", why.strerror)
        database.create(self._path)
        self.read_totals()

    def catch_up(self, durable_seq: int, beat: Callable[[], None] = lambda: None) -> None:
        """Take in the log as far as it is durable."""
        if durable_seq <= self.seq:
            return
        lines = takewhile(
            lambda each: each[0] <= durable_seq, read_lines(self._root / EVENTS, self.seq + 1)
        )
        while self.seq < durable_seq:
            with self.transaction() as db:
                self._take_in(db, islice(lines, _RECORDS_A_TRANSACTION), durable_seq)
            self.read_totals()
            beat()

    def _take_in(
        self, db: sqlite3.Connection, lines: Iterable[tuple[int, bytes]], durable_seq: int
    ) -> None:
        seq, bereft = durable_seq, set()
        now: list[float | None] = []  # asked for once, and only if an event begins
        for seq, line in lines:  # noqa: B007
            try:
                entry = _decode(line)
            except msgspec.DecodeError:
                continue
            if entry.type == "motion_start":
                now = now or [self._trusted_now()]
                _add_event(db, entry, duration_s=None, aged_from=now[0])
            if entry.type.startswith("motion_"):
                _describe_event(db, entry)
            elif entry.type in ("snapshot", "clip") and not self._add_files(db, entry):
                bereft.add(entry.event)
        # The log still speaks of events that retention has taken.
        db.executemany(
            "DELETE FROM events WHERE id = ?1 AND ?1 NOT IN (SELECT event FROM files)",
            [(event,) for event in bereft],
        )
        db.execute("UPDATE totals SET seq = ?", (seq,))

    def _add_files(self, db: sqlite3.Connection, entry: _Entry) -> bool:
        """False if none of them is there."""
        rows = []
        for path in (entry.path, entry.mask):
            if entry.event is not None and event_of(path) == entry.event:
                with suppress(FileNotFoundError):
                    size_bytes = on_disk_bytes((self._root / path).stat().st_size)
                    rows.append((entry.event, entry.seq, path, size_bytes))
        if rows:
            _add_event(db, entry, entry.duration_s, aged_from=None)  # if its start was lost
            db.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)", rows)
        if entry.interrupted:
            db.execute("UPDATE events SET interrupted = 1 WHERE id = ?", (entry.event,))
        return bool(rows)


def _add_event(
    db: sqlite3.Connection, entry: _Entry, duration_s: float | None, aged_from: float | None
) -> None:
    db.execute(
        "INSERT OR IGNORE INTO events (id, day, time, offset_s, duration_s, aged_from)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (entry.event, entry.time[:10], entry.time, entry.offset_s, duration_s, aged_from),
    )


def _describe_event(db: sqlite3.Connection, entry: _Entry) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO zones SELECT id, ?, ?, day FROM events WHERE id = ?",
        [(zone, rank, entry.event) for rank, zone in enumerate(entry.zones)],
    )
    if entry.type == "motion_end":
        db.execute(
            "UPDATE events SET duration_s = ?, interrupted = interrupted OR ? WHERE id = ?",
            (entry.duration_s, entry.reason == "interrupted", entry.event),
        )
