"""What retention asks of the catalogue, and tells it."""

from collections.abc import Iterable
from typing import NamedTuple

from stirwatch.model.archive import StoredFile
from stirwatch.storage.catalogue.catalogue import Catalogue
from stirwatch.storage.layout import Footage

_SIZE = "(SELECT total(size_bytes) FROM files WHERE entry = id)"
_FREE_TO_GO = "NOT kept AND NOT stuck"


class Entry(NamedTuple):
    footage: Footage
    size_bytes: float
    kept: bool


class Removals:
    def __init__(self, catalogue: Catalogue) -> None:
        self._reading, self._changing = catalogue.reading, catalogue.changing

    def entry(self, entry: int) -> Entry | None:
        with self._reading() as db:
            query = f"SELECT footage, {_SIZE}, kept FROM entries WHERE id = ? AND NOT doomed"
            row = db.execute(query, (entry,)).fetchone() if abs(entry) < 2**62 else None
            return Entry(Footage(row[0]), row[1], bool(row[2])) if row else None

    def oldest(self, footage: Footage, limit: int) -> list[tuple[int, float]]:
        """With their sizes. The newest event is never among them."""
        with self._reading() as db:
            return db.execute(
                f"SELECT id, {_SIZE} FROM entries WHERE footage = ?1 AND {_FREE_TO_GO} AND"
                " (?1 < 2 OR id < (SELECT max(id) FROM entries WHERE footage = 2))"
                " ORDER BY id LIMIT ?2",
                (footage, limit),
            ).fetchall()

    def first_entry(self) -> int | None:
        """Of those that retention could take."""
        query = f"SELECT id FROM entries WHERE id > 0 AND {_FREE_TO_GO} ORDER BY id LIMIT 1"
        return next(iter(self._ids(query)), None)

    def first_clips(self, from_event: float) -> list[StoredFile]:
        """Of events that are not kept, in the order in which they were stored."""
        with self._reading() as db:
            query = (
                "SELECT seq, path FROM entries CROSS JOIN files ON entry = id WHERE footage = 2"
                " AND id >= ? AND NOT kept AND part AND size_bytes IS NOT NULL ORDER BY seq"
            )
            return [StoredFile(*row) for row in db.execute(query, (from_event,))]

    def aged(self, before_unix_s: float, busy_from: float, limit: int) -> list[int]:
        return self._ids(
            f"SELECT id FROM entries WHERE aged_from < ? AND {_FREE_TO_GO}"
            " AND (+id < ? OR +footage < 2) ORDER BY aged_from LIMIT ?",
            *(before_unix_s, busy_from, limit),
        )

    def has_undated(self) -> bool:
        return bool(self._ids("SELECT id FROM entries WHERE aged_from IS NULL LIMIT 1"))

    def date(self, unix_s: float) -> None:
        with self._changing() as db:
            db.execute("UPDATE entries SET aged_from = ? WHERE aged_from IS NULL", (unix_s,))

    def doomed(self) -> list[int]:
        return self._ids("SELECT id FROM entries WHERE doomed")

    def files_of(self, entries: list[int]) -> dict[int, list[StoredFile]]:
        """Those that are thought to be there."""
        found: dict[int, list[StoredFile]] = {entry: [] for entry in entries}
        with self._reading() as db:
            for entry, seq, path in db.execute(
                f"SELECT entry, seq, path FROM files WHERE entry IN {_listed(entries)}"
                " AND size_bytes IS NOT NULL"
            ):
                found[entry].append(StoredFile(seq, path))
        return found

    def doom(self, entries: Iterable[int]) -> None:
        with self._changing() as db:
            db.execute(f"UPDATE entries SET doomed = 1 WHERE id IN {_listed(entries)}")

    def pass_over(self, folders: Iterable[str]) -> None:
        """Every entry with a file in one of them is stuck."""
        for folder in folders:
            with self._changing() as db:
                db.execute(
                    "UPDATE entries SET stuck = 1 WHERE NOT kept AND id IN (SELECT entry FROM files"
                    " WHERE path > ?1 || '/' AND path < ?1 || '0' AND size_bytes IS NOT NULL)",
                    (folder,),
                )

    def conclude(self, gone: Iterable[int], stuck: Iterable[int], folders: Iterable[str]) -> None:
        with self._changing() as db:
            db.execute(f"DELETE FROM entries WHERE id IN {_listed(gone)}")
            db.execute(f"UPDATE entries SET stuck = 1 WHERE id IN {_listed(stuck)}")
            db.executemany("DELETE FROM folders WHERE path = ?", [(path,) for path in folders])

    def unstick(self) -> None:
        if self._ids("SELECT id FROM entries WHERE stuck LIMIT 1"):
            with self._changing() as db:
                db.execute("UPDATE entries SET stuck = 0 WHERE stuck")

    def living(self, before_seq: int) -> set[int]:
        """The ids of the entries that began before then, and the seqs that named their files."""
        query = "SELECT id FROM entries WHERE id < ?1 UNION SELECT seq FROM files WHERE entry < ?1"
        return set(self._ids(query, before_seq))

    def dead_lines(self, before_seq: int, at_least: int) -> list[int]:
        """None, unless there are so many."""
        query = "SELECT seq FROM dead_lines WHERE seq < ? ORDER BY seq"
        is_due = self._ids(f"{query} LIMIT 1 OFFSET ?", before_seq, at_least)
        return self._ids(query, before_seq) if is_due else []

    def forget_lines(self, before_seq: int, blind_spans_too: bool) -> None:
        with self._changing() as db:
            db.execute("DELETE FROM dead_lines WHERE seq < ?", (before_seq,))
            if blind_spans_too:
                db.execute("DELETE FROM blind_spans WHERE until_seq < ?", (before_seq,))

    def _ids(self, query: str, *values: object) -> list[int]:
        with self._reading() as db:
            return [value for (value,) in db.execute(query, values)]


def _listed(ids: Iterable[int]) -> str:
    return f"({', '.join(map(str, ids))})"
