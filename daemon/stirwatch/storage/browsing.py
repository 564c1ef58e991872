"""Reads the catalogue, from any thread or process. Raises OSError while storage is failing."""

import sqlite3
from pathlib import Path

from stirwatch.model.archive import StoredEvent
from stirwatch.storage import database
from stirwatch.storage.layout import CATALOGUE

_MAX_ID = 2**63 - 1
_COLUMNS = "id, time, duration_s, interrupted"


class Browser:
    def __init__(self, root: Path) -> None:
        self.root = root

    def days(self) -> list[tuple[str, int]]:
        with database.transaction(self.root / CATALOGUE) as db:
            query = "SELECT day, count(*) FROM events GROUP BY day ORDER BY day DESC"
            return db.execute(query).fetchall()

    def events(
        self,
        *,
        day: str | None = None,
        zone: str | None = None,
        before: int | None = None,
        limit: int = 100,
        since: str | None = None,
    ) -> list[StoredEvent]:
        """Newest first. `before` is an event id, and `since` a day."""
        # Each filter is answered from one index, however few events match.
        table, key = ("events", "id") if zone is None else ("zones", "event")
        filters = {"day = ?": day, "zone = ?": zone, "+day >= ?": since}
        filters = {test: value for test, value in filters.items() if value is not None}
        tests = " AND ".join([*filters, f"{key} < ?"])
        below = _MAX_ID if before is None else max(0, min(before, _MAX_ID))
        return self._select(
            f"id IN (SELECT {key} FROM {table} WHERE {tests} ORDER BY {key} DESC LIMIT ?)",
            [*filters.values(), below, min(limit, _MAX_ID)],
        )

    def event(self, event: int) -> StoredEvent | None:
        return next(iter(self._select("id = ?", [max(0, min(event, _MAX_ID))])), None)

    def _select(self, test: str, values: list[str | int | None]) -> list[StoredEvent]:
        with database.transaction(self.root / CATALOGUE) as db:
            query = f"SELECT {_COLUMNS} FROM events WHERE {test} AND NOT doomed ORDER BY id DESC"
            return [self._describe(db, *row) for row in db.execute(query, values).fetchall()]

    def _describe(
        self,
        db: sqlite3.Connection,
        event: int,
        time: str,
        duration_s: float | None,
        interrupted: int,
    ) -> StoredEvent:
        zones = db.execute("SELECT zone FROM zones WHERE event = ? ORDER BY rank", (event,))
        files = db.execute("SELECT path FROM files WHERE event = ? ORDER BY seq", (event,))
        paths = [path for (path,) in files if (self.root / path).exists()]
        snapshots, masks, clips = (
            tuple(path for path in paths if path.endswith(kind)) for kind in ("jpg", "png", "mp4")
        )
        names = tuple(zone for (zone,) in zones)
        return StoredEvent(
            event, time, duration_s, names, snapshots, masks, clips, bool(interrupted)
        )
