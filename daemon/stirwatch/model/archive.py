"""What storage offers the other adapters. Reads may touch the disk: keep them off the loop."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import msgspec


class StoredEvent(msgspec.Struct, frozen=True):
    """Paths are relative to `Archive.root`, and name files that exist."""

    event: int
    time: str
    duration_s: float | None  # None while it is open
    zones: tuple[str, ...]
    snapshots: tuple[str, ...]  # the start's, then the peak's
    masks: tuple[str, ...]
    clips: tuple[str, ...]
    interrupted: bool = False


class Usage(msgspec.Struct, frozen=True):
    events: int
    used_bytes: int
    max_bytes: int
    free_bytes: int


class Archive(Protocol):
    @property
    def root(self) -> Path: ...

    def days(self) -> list[tuple[str, int]]:
        """Each day (YYYY-MM-DD, as in the records' `time`) with its count, newest first."""

    def events(
        self,
        *,
        day: str | None = None,
        zone: str | None = None,
        before: int | None = None,
        limit: int = 100,
    ) -> list[StoredEvent]:
        """Newest first; `before` is an event id."""

    def event(self, event: int) -> StoredEvent | None: ...

    def lines_from(self, seq: int) -> Iterator[bytes]:
        """The log's lines, each with its newline, from this `seq` on."""

    def usage(self) -> Usage:
        """From memory: never waits for the disk."""

    def load_state(self, name: str) -> bytes | None:
        """A small named value that survives restarts, such as the arm switch."""

    def save_state(self, name: str, value: bytes) -> None:
        """Stores it atomically in the background: never waits for the disk."""
