"""The catalogue's SQLite file. It is made from the log, so a bad one is simply made again.

SQLite's own locks are byte ranges, which an SMB share enforces even against their holder. So it
takes none, and each transaction locks the folder instead, which the kernel does by itself.
"""

import errno
import fcntl
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import msgspec

from stirwatch.storage.catalogue.schema import SCHEMA, VERSION
from stirwatch.storage.durable import FILE_MODE, opened

# What a value that damage has changed can raise, in SQLite or in the code that reads it.
_SIGNS_OF_DAMAGE = (
    *(sqlite3.Error, msgspec.DecodeError),
    *(ValueError, TypeError, ArithmeticError, LookupError, MemoryError),
)
_STEPS_A_BEAT = 100_000


class DamagedCatalogueError(OSError):
    """It is missing, corrupt, unusable or of another version."""

    def __init__(self, how: str = "damaged") -> None:
        super().__init__(errno.EINVAL, f"the catalogue is {how}")


def create(path: Path) -> None:
    with _locked(path):
        for stale in (path.with_name(path.name + "-journal"), path):
            stale.unlink(missing_ok=True)
        path.touch(FILE_MODE)
        try:
            with _connected(path, "rw") as db:
                db.executescript(SCHEMA)
        except OSError:
            path.unlink()
            raise


@contextmanager
def transaction(path: Path, mode: str = "rw") -> Iterator[sqlite3.Connection]:
    """Committed at the end, and never nested. Failures are OSErrors, like any file's."""
    with _locked(path):
        if not path.exists():
            raise DamagedCatalogueError("missing")
        with _connected(path, mode) as db:
            if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
                raise DamagedCatalogueError("of another version")
            yield db


def check_schema(path: Path) -> None:
    with transaction(path) as db:
        if _schema_of(db) != _right_schema():
            raise DamagedCatalogueError


def check_every_page(path: Path, beat: Callable[[], None]) -> None:
    """Reads the whole file: the indexes must agree with the tables, and the totals with both."""
    with transaction(path) as db:
        db.set_progress_handler(beat, _STEPS_A_BEAT)
        adds_up = (
            "SELECT size_bytes = (SELECT total(size_bytes) FROM files)"
            " AND events = (SELECT count(*) FROM entries WHERE footage = 2) FROM totals"
        )
        findings = [db.execute(query).fetchone() for query in ("PRAGMA integrity_check", adds_up)]
        if findings != [("ok",), (1,)]:
            raise DamagedCatalogueError


def ages_in_version_1(path: Path) -> dict[int, float]:
    """All that it holds that the log doesn't. Empty for any other file."""
    with suppress(OSError), _locked(path), _connected(path, "rw") as db:
        return dict(db.execute("SELECT id, aged_from FROM events WHERE aged_from > 0"))
    return {}


def _schema_of(db: sqlite3.Connection) -> list[object]:
    return db.execute("SELECT type, name, tbl_name, sql FROM sqlite_schema ORDER BY 2").fetchall()


@cache
def _right_schema() -> list[object]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(SCHEMA)
        return _schema_of(db)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with opened(path.parent, os.O_RDONLY | os.O_DIRECTORY) as folder:
        fcntl.flock(folder, fcntl.LOCK_EX)
        try:
            yield
        finally:  # a child that is being started has a copy of the descriptor
            fcntl.flock(folder, fcntl.LOCK_UN)


@contextmanager
def _connected(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    uri = f"{path.absolute().as_uri()}?mode={mode}&vfs=unix-none"  # neither mode creates it
    try:
        with closing(sqlite3.connect(uri, uri=True)) as db, db:
            db.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA cache_size = -512;"
                "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY"
            )
            yield db
    except _SIGNS_OF_DAMAGE as error:
        raise _as_os_error(error, path) from error


def _as_os_error(error: Exception, path: Path) -> OSError:
    code = getattr(error, "sqlite_errorcode", 0)
    is_full = code == sqlite3.SQLITE_FULL
    if code == sqlite3.SQLITE_CANTOPEN:  # perhaps its journal
        volume = os.statvfs(path.parent)
        is_full = not volume.f_bavail or (volume.f_files > 0 and not volume.f_favail)
    if is_full:
        return OSError(errno.ENOSPC, "catalogue: the disk is full")
    cannot_write = code & 0xFF == sqlite3.SQLITE_IOERR and code != sqlite3.SQLITE_IOERR_READ
    if cannot_write or code == sqlite3.SQLITE_READONLY_ROLLBACK:
        return OSError(errno.EIO, f"catalogue: {error}")
    return DamagedCatalogueError()
