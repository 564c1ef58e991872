"""When the camera was blind, from the `health`, `armed` and `downtime` records."""

import sqlite3

from stirwatch.model.archive import BlindSpan
from stirwatch.storage.catalogue.logged import Logged, unix_s

_CAMERA_PROBLEMS = ("camera_lost", "camera_frozen", "camera_covered")
_DISARMED = "disarmed"


def add(db: sqlite3.Connection, record: Logged) -> None:
    if record.type == "health" and record.problem in _CAMERA_PROBLEMS:
        _switch(db, record, record.problem, is_over=record.ok, detail=record.detail)
    elif record.type == "armed":
        _switch(db, record, _DISARMED, is_over=record.armed, detail=f"by {record.by}")
    elif record.type == "downtime":
        _add_downtime(db, record)


def between(db: sqlite3.Connection, from_unix_s: float, until_unix_s: float) -> list[BlindSpan]:
    """Oldest first. One with no start at all is placed by its end."""
    rows = db.execute(
        "SELECT cause, from_unix_s, until_unix_s, start_is_known, detail FROM blind_spans"
        " WHERE (until_unix_s >= ? OR until_unix_s IS NULL)"
        " AND coalesce(from_unix_s, until_unix_s, 0) < ? ORDER BY rowid",
        (from_unix_s, until_unix_s),
    )
    return [
        BlindSpan(cause, start, end, bool(known), why) for cause, start, end, known, why in rows
    ]


def _switch(db: sqlite3.Connection, record: Logged, cause: str, is_over: bool, detail: str) -> None:
    now_s = unix_s(record.time)
    if not is_over:
        _open(db, cause, now_s, True, detail)
    else:
        _open(db, cause, None, False)  # if the log no longer has its start
        _close(db, cause, now_s, record.seq)


def _add_downtime(db: sqlite3.Connection, record: Logged) -> None:
    since_s, now_s = unix_s(record.since) if record.since else None, unix_s(record.time)
    corrected = db.execute(
        "UPDATE blind_spans SET until_unix_s = max(?3, ?2) WHERE cause = ?1 AND from_unix_s = ?2",
        (record.cause, since_s, now_s),
    )
    if corrected.rowcount:  # it was sent again, because the clock has been set
        return
    for cause in (*_CAMERA_PROBLEMS, *[_DISARMED] * record.armed):
        _close(db, cause, since_s or now_s, record.seq)
    _open(db, record.cause, since_s, record.cause == "stopped" and since_s is not None)
    _close(db, record.cause, now_s, record.seq)
    if not record.armed:
        _open(db, _DISARMED, now_s, True)


def _open(
    db: sqlite3.Connection, cause: str, from_unix_s: float | None, is_known: bool, detail: str = ""
) -> None:
    db.execute(
        "INSERT INTO blind_spans SELECT ?1, ?2, ?3, ?4, NULL, NULL WHERE NOT EXISTS"
        " (SELECT 1 FROM blind_spans WHERE until_unix_s IS NULL AND cause = ?1)",
        (cause, from_unix_s, is_known, detail),
    )


def _close(db: sqlite3.Connection, cause: str, until_unix_s: float, seq: int) -> None:
    db.execute(
        "UPDATE blind_spans SET until_unix_s = max(?1, ifnull(from_unix_s, ?1)), until_seq = ?2"
        " WHERE until_unix_s IS NULL AND cause = ?3",
        (until_unix_s, seq, cause),
    )
