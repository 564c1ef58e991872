"""Keeps the catalogue in step with the log and the files. Used by the storage thread alone."""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from pathlib import Path

from stirwatch.storage.catalogue import database
from stirwatch.storage.catalogue.database import DamagedCatalogueError
from stirwatch.storage.catalogue.intake import Intake, entry_of
from stirwatch.storage.catalogue.logged import parse
from stirwatch.storage.layout import CATALOGUE, EVENTS, FileName
from stirwatch.storage.log_files import read_lines

log = logging.getLogger(__name__)

_RECORDS_A_TRANSACTION = 5000


class Catalogue:
    """`beat` is called now and then during long work."""

    def __init__(
        self,
        root: Path,
        trusted_now: Callable[[], float | None],
        beat: Callable[[], None] = lambda: None,
        kept_stems: Callable[[], frozenset[str]] = frozenset,
    ) -> None:
        self.seq = self.events = self.own_bytes = 0
        self.footage_bytes = self.kept_bytes = self.stuck_bytes = 0
        self.is_new = False  # it has yet to be compared with everything on the disk
        self.is_checked = False
        self._root, self._path = root, root / CATALOGUE
        self._trusted_now, self._beat, self._kept_stems = trusted_now, beat, kept_stems
        self._ages: dict[int, float] = {}

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return database.transaction(self._path)

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        with self.reading() as db:
            yield db
        self._read_totals()

    def open(self) -> None:
        """With the checks that take no longer as it grows."""
        self.is_checked = False
        database.check_schema(self._path)
        self._read_totals()

    def check_once(self) -> None:
        """Whatever else can be checked. Nothing is removed on the word of an unchecked one."""
        if not self.is_checked:
            database.check_every_page(self._path, self._beat)
            self.is_checked = True

    def start_again(self, why: OSError) -> None:
        if self._path.exists():
            log.warning("%s: making it again from the event log", why.strerror)
            self._ages = self._ages or database.ages_in_version_1(self._path)
        database.create(self._path)
        self._read_totals()

    def catch_up(self, durable_seq: int) -> None:
        """Take in the log as far as it is durable."""
        if durable_seq <= self.seq:
            return
        lines = read_lines(self._root / EVENTS, self.seq + 1)
        lines = (each for each in lines if each[0] <= durable_seq)
        while self.seq < durable_seq:
            batch = list(islice(lines, _RECORDS_A_TRANSACTION))
            is_last = len(batch) < _RECORDS_A_TRANSACTION
            with self.changing() as db:
                intake = self._intake(db)
                for record in filter(None, (parse(line) for _, line in batch)):
                    intake.add(record)
                db.execute("UPDATE totals SET seq = ?", (durable_seq if is_last else batch[-1][0],))
            self._beat()

    def adopt(self, strays: Mapping[str, FileName]) -> list[int]:
        """Count files that no record names, and return their sizes. It is then no longer new.

        Only a new catalogue takes those that belong to nothing that it knows: the records may be
        lost. At other times, somebody must have put them there.
        """
        if not strays and not self.is_new:
            return []
        sizes = []
        with self.changing() as db:
            intake = self._intake(db)
            for path in sorted(strays, key=lambda path: strays[path].stem, reverse=True):
                sizes.append(intake.adopt(path, strays[path], even_unknown=self.is_new))
                self._beat()
            if self.is_new:  # the log still speaks of what retention has taken
                db.execute(
                    "DELETE FROM entries WHERE NOT kept AND duration_s IS NOT NULL AND id IN"
                    " (SELECT entry FROM files GROUP BY entry HAVING NOT count(size_bytes))"
                )
                db.execute("UPDATE totals SET is_new = 0")
        self._ages = {}
        return list(filter(None, sizes))

    def checked_folders(self) -> dict[str, int | None]:
        """Each day folder that has files of ours, and its time when it last agreed with them."""
        found: dict[str, int | None] = {}
        with self.reading() as db:
            checked, after = dict(db.execute("SELECT * FROM folders")), ""
            query = "SELECT path FROM files WHERE path > ? ORDER BY path LIMIT 1"
            while row := db.execute(query, (after,)).fetchone():
                folder = row[0].rpartition("/")[0]
                found[folder], after = checked.get(folder), max(folder + "0", row[0])
        return found

    def files_in(self, folder: str) -> dict[str, bool]:
        """Each path, and whether its file is thought to be there."""
        with self.reading() as db:
            query = "SELECT path, size_bytes IS NOT NULL FROM files WHERE path > ? AND path < ?"
            return dict(db.execute(query, (folder + "/", folder + "0")))  # 0 follows /

    def correct(self, sizes: Mapping[str, int | None], folders: Mapping[str, int]) -> None:
        """Note files' sizes, None for those that have gone, and the folders that then agree."""
        with self.changing() as db:
            db.executemany("UPDATE files SET size_bytes = ?2 WHERE path = ?1", sizes.items())
            db.executemany("INSERT OR REPLACE INTO folders VALUES (?, ?)", folders.items())

    def knows(self, name: FileName) -> bool:
        with self.reading() as db:
            return entry_of(db, name) is not None

    def has_video(self, name: FileName) -> bool:
        with self.reading() as db:
            query = "SELECT 1 FROM files WHERE entry = ? AND part = ?"
            return bool(db.execute(query, (entry_of(db, name), name.part)).fetchone())

    def starts_s(self, events: Iterable[int]) -> dict[int, float]:
        with self.reading() as db:
            listed = ", ".join(map(str, events))
            query = f"SELECT id, ifnull(offset_s, 0) FROM entries WHERE id IN ({listed})"
            return dict(db.execute(query))

    def open_events(self, before_seq: int) -> list[int]:
        with self.reading() as db:
            query = "SELECT id FROM entries WHERE duration_s IS NULL AND id < ?"
            return [event for (event,) in db.execute(query, (before_seq,))]

    def kept_stems(self) -> list[str]:
        with self.reading() as db:
            return [stem for (stem,) in db.execute("SELECT stem FROM entries WHERE kept")]

    def _intake(self, db: sqlite3.Connection) -> Intake:
        kept_stems = self._kept_stems() if self.is_new else ()
        return Intake(db, self._root, self._trusted_now, kept_stems, self._ages)

    def _read_totals(self) -> None:
        bytes_of = "SELECT total(size_bytes) FROM files WHERE entry IN (SELECT id FROM entries"
        with self.reading() as db:
            totals, copy = db.execute("SELECT * FROM totals").fetchall()
            if totals != copy:
                raise DamagedCatalogueError
            self.seq, self.events, self.footage_bytes, self.is_new = totals
            self.kept_bytes, self.stuck_bytes = (
                int(db.execute(f"{bytes_of} WHERE {test})").fetchone()[0])
                for test in ("kept", "stuck AND NOT kept")
            )
        self.own_bytes = self._path.stat().st_size
