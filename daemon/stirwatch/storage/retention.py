"""Deletes the oldest events, whole, and the log that spoke of them. "Oldest" is by `seq`."""

import logging
import math
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stirwatch.settings.base import MB
from stirwatch.settings.storage import StorageSettings
from stirwatch.storage import durable
from stirwatch.storage.catalogue import Catalogue
from stirwatch.storage.event_log import EventLog
from stirwatch.storage.volume import Volume

log = logging.getLogger(__name__)

DEFAULT_FLOOR_BYTES = 500 * MB
EVENTS_A_BATCH = 200
# A cap that was just lowered is reached in steps, so that clips needn't wait for all of it.
_BATCHES_A_TURN = 3
_AGE_CHECK_EVERY_S = 60.0
_AGE_SLACK_S = 10.0  # any more, and the clock was set between two readings


class Retention:
    def __init__(
        self,
        volume: Volume,
        catalogue: Catalogue,
        event_log: EventLog,
        settings: Callable[[], StorageSettings],
        trusted_now: Callable[[], float | None],
    ) -> None:
        self.used_bytes = self.free_bytes = 0
        self.allowance_bytes = settings().max_size_bytes
        self.is_behind = False
        self._volume, self._catalogue, self._log = volume, catalogue, event_log
        self._settings, self._trusted_now = settings, trusted_now
        self._age_checked_s = -math.inf
        self._warned_of_clock = False

    def make_room(self, need_bytes: int, partial_bytes: int, busy_from: float) -> bool:
        """False if it can't be had. Events from `busy_from` on, and the newest, are spared."""
        settings = self._settings()
        self.used_bytes = self._stored_bytes() + partial_bytes
        self.free_bytes = self._volume.free_bytes()
        room_bytes = self.used_bytes + self.free_bytes
        floor_bytes = settings.min_free_bytes
        if floor_bytes is None:
            floor_bytes = min(DEFAULT_FLOOR_BYTES, room_bytes // 10)
        self.allowance_bytes = min(settings.max_size_bytes, room_bytes - floor_bytes)
        self.is_behind = False
        if self.allowance_bytes < need_bytes:
            return False  # deleting everything wouldn't do, so delete nothing
        for _ in range(_BATCHES_A_TURN):
            excess_bytes = self.used_bytes + need_bytes - self.allowance_bytes
            if excess_bytes <= 0:
                return True
            if not self._delete_oldest(excess_bytes, busy_from):
                return False
            self.used_bytes = self._stored_bytes() + partial_bytes
            self.free_bytes = room_bytes - self.used_bytes
        self.is_behind = True
        return True

    def expire(self, busy_from: float) -> None:
        """Apply `max_age`. An event's age counts only from a moment when the clock was right."""
        max_age_s = self._settings().max_age_s
        if max_age_s is None or time.monotonic() - self._age_checked_s < _AGE_CHECK_EVERY_S:
            return
        self._age_checked_s = time.monotonic()
        with self._catalogue.transaction() as db:
            undated = db.execute("SELECT 1 FROM events WHERE aged_from IS NULL").fetchone()
            query = (
                "SELECT id FROM events WHERE aged_from < ? AND id < ? ORDER BY aged_from LIMIT ?"
            )
            now = time.time()
            events = _column(db.execute(query, (now - max_age_s, busy_from, EVENTS_A_BATCH)))
        if not undated and not events:
            return
        trusted_now = self._trusted_now()
        if trusted_now is None or abs(trusted_now - now) > _AGE_SLACK_S:
            if not self._warned_of_clock:
                log.warning("storage.max_age waits until the clock is synchronised")
            self._warned_of_clock = True
            return
        with self._catalogue.transaction() as db:
            db.execute("UPDATE events SET aged_from = ? WHERE aged_from IS NULL", (now,))
        self._delete_events(events)
        self._log.prune(max(events, default=0), math.inf)
        if len(events) == EVENTS_A_BATCH:
            self.is_behind, self._age_checked_s = True, -math.inf

    def finish_deletions(self) -> None:
        """Those that a crash interrupted."""
        with self._catalogue.transaction() as db:
            events = _column(db.execute("SELECT id FROM events WHERE doomed"))
        self._delete_events(events)

    def _stored_bytes(self) -> int:
        return self._catalogue.size_bytes + sum(list(self._log.sizes.values()))

    def _delete_oldest(self, excess_bytes: int, busy_from: float) -> bool:
        with self._catalogue.transaction() as db:
            oldest = db.execute(
                "SELECT id, (SELECT total(size_bytes) FROM files WHERE event = id) FROM events"
                f" ORDER BY id LIMIT {EVENTS_A_BATCH + 1}"
            ).fetchall()
        first_needed = min(oldest[0][0] if oldest else math.inf, busy_from)
        if self._log.prune(first_needed, excess_bytes):
            return True
        events = []
        for event, size_bytes in oldest[:-1]:
            if excess_bytes > 0 and event < busy_from:
                events.append(event)
                excess_bytes -= size_bytes
        self._delete_events(events)
        return bool(events) or self._shorten_what_is_left(excess_bytes, busy_from)

    def _shorten_what_is_left(self, excess_bytes: int, busy_from: float) -> bool:
        """One event outgrows the space: its first clips go, so that recording can go on."""
        with self._catalogue.transaction() as db:
            query = "SELECT path FROM files WHERE event >= ? AND path LIKE '%.mp4' ORDER BY seq"
            if clip := db.execute(query, (busy_from,)).fetchone():
                self._unlink(clip)
                db.execute("DELETE FROM files WHERE event >= ? AND path = ?", (busy_from, *clip))
        self._catalogue.read_totals()
        return bool(clip) or self._log.prune(self._catalogue.seq, excess_bytes)

    def _delete_events(self, events: list[int]) -> None:
        if not events:
            return
        listed = ", ".join(map(str, events))
        with self._catalogue.transaction() as db:
            paths = _column(db.execute(f"SELECT path FROM files WHERE event IN ({listed})"))
        # A disk that is quite full has no room even for this mark, and must still be freed.
        with suppress(OSError), self._catalogue.transaction() as db:
            db.execute(f"UPDATE events SET doomed = 1 WHERE id IN ({listed})")
        self._unlink(paths)
        with self._catalogue.transaction() as db:
            db.execute(f"DELETE FROM events WHERE id IN ({listed})")
        self._catalogue.read_totals()

    def _unlink(self, paths: list[str]) -> None:
        folders: set[Path] = set()
        for path in paths:
            file = self._volume.root / path
            file.unlink(missing_ok=True)
            folders.add(file.parent)
        for folder in sorted(folders):
            with suppress(FileNotFoundError):
                durable.sync(folder)
            with suppress(OSError):
                folder.rmdir()  # only if it is empty


def _column(rows: sqlite3.Cursor) -> list[Any]:
    return [value for (value,) in rows]
