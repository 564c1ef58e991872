"""The catalogue's SQLite file. It is made from the log, so a bad one is simply made again."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from stirwatch.storage.durable import FILE_MODE

VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    day TEXT NOT NULL,
    time TEXT NOT NULL,
    offset_s REAL NOT NULL,
    duration_s REAL,  -- null while the event is open
    interrupted INTEGER NOT NULL DEFAULT 0,
    aged_from REAL,  -- a Unix time that we trust, at or after the event
    doomed INTEGER NOT NULL DEFAULT 0  -- its files are being deleted
);
CREATE INDEX events_by_day ON events (day);
CREATE INDEX events_by_age ON events (aged_from);
CREATE INDEX open_events ON events (id) WHERE duration_s IS NULL;
CREATE INDEX doomed_events ON events (id) WHERE doomed;
CREATE TABLE zones (
    event INTEGER REFERENCES events ON DELETE CASCADE, zone TEXT, rank INTEGER, day TEXT,
    PRIMARY KEY (event, zone)
) WITHOUT ROWID;
CREATE INDEX zones_by_name ON zones (zone, event, day);
CREATE TABLE files (
    event INTEGER REFERENCES events ON DELETE CASCADE, seq INTEGER, path TEXT, size_bytes INTEGER,
    PRIMARY KEY (event, path)
) WITHOUT ROWID;
CREATE TABLE totals (seq INTEGER, events INTEGER, size_bytes INTEGER);
INSERT INTO totals VALUES (0, 0, 0);
CREATE TRIGGER event_added AFTER INSERT ON events
    BEGIN UPDATE totals SET events = events + 1; END;
CREATE TRIGGER event_removed AFTER DELETE ON events
    BEGIN UPDATE totals SET events = events - 1; END;
CREATE TRIGGER file_added AFTER INSERT ON files
    BEGIN UPDATE totals SET size_bytes = size_bytes + new.size_bytes; END;
CREATE TRIGGER file_removed AFTER DELETE ON files
    BEGIN UPDATE totals SET size_bytes = size_bytes - old.size_bytes; END;
PRAGMA user_version = {VERSION};
COMMIT;
"""


class DamagedCatalogueError(OSError):
    """It is missing, corrupt or of another version."""


def create(path: Path) -> None:
    for stale in (path.with_name(path.name + "-journal"), path):
        stale.unlink(missing_ok=True)
    path.touch(FILE_MODE)
    try:
        with _connected(path) as db:
            db.executescript(_SCHEMA)
    except OSError:
        path.unlink()
        raise


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection of its own, committed at the end. Failures are OSErrors, like any file's."""
    if not path.exists():
        raise DamagedCatalogueError(errno.ENOENT, "there is no catalogue")
    with _connected(path) as db:
        if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            raise DamagedCatalogueError(errno.EINVAL, "the catalogue is of another version")
        yield db


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        # mode=rw never creates the file, and is read-only for a user who may not write.
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as db, db:
            db.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA cache_size = -512"
            )
            yield db
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedCatalogueError(errno.EINVAL, "the catalogue is damaged") from error
        number = errno.ENOSPC if code == sqlite3.SQLITE_FULL else errno.EIO
        raise OSError(number, f"catalogue: {error}") from error
