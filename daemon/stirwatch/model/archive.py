"""What storage offers the other adapters. Reads may touch the disk: keep them off the loop.

Paths are relative to `Archive.root`. A day is YYYY-MM-DD, as in the records' `time`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from msgspec import Struct

from stirwatch.model.errors import StirwatchError
from stirwatch.model.records import Box
from stirwatch.model.signals import Signal

Remover: TypeAlias = Literal["retention", "owner"]


class ChangeRefusedError(StirwatchError):
    """Something can't be kept or deleted. The message gives the owner the reason."""


class NotStoredError(ChangeRefusedError):
    """Nothing has that id: it never had, or it has been removed."""


class VideoPart(Struct, frozen=True):
    part: int  # from 1, whatever has been removed
    path: str
    start_unix_s: float  # of its first frame
    duration_s: float
    interrupted: bool = False
    removed: bool = False


class StoredEvent(Struct, frozen=True):
    event: int
    time: str
    duration_s: float | None  # None while it is open
    zones: tuple[str, ...]
    # These three name files that exist.
    snapshots: tuple[str, ...]  # the start's, the peak's, then any others
    masks: tuple[str, ...]
    clips: tuple[str, ...]
    interrupted: bool = False
    start_unix_s: float = 0.0  # the moment of `time`
    objects: tuple[str, ...] = ()
    boxes: tuple[Box, ...] = ()  # at its peak; at its start while it is open
    kept: bool = False
    parts: tuple[VideoPart, ...] = ()  # the removed ones too
    removed: tuple[str, ...] = ()  # the files that it had, and has no longer
    clip_failure: str | None = None  # why some or all of its video was lost
    recording: bool = False  # more video is on its way; only the daemon knows


class StoredActivity(Struct, frozen=True):
    activity: int  # its id, the `seq` of its first record
    time: str
    start_unix_s: float
    duration_s: float
    reason: str
    score: float
    zones: tuple[str, ...]
    boxes: tuple[Box, ...]
    snapshot: str | None  # a file that exists
    parts: tuple[VideoPart, ...]
    removed: tuple[str, ...] = ()
    kept: bool = False


class BlindSpan(Struct, frozen=True):
    """A time when nobody could have been recorded."""

    # camera_lost, camera_frozen, camera_covered, disarmed; or the daemon was down after it
    # was stopped, after a crash or after a power_cut
    cause: str
    from_unix_s: float | None  # None: nothing at all is known of its start
    until_unix_s: float | None  # None: it goes on
    start_is_known: bool = True  # if not, it began at some time after `from_unix_s`
    detail: str = ""


class Timeline(Struct, frozen=True):
    """Everything that touches one day, oldest first."""

    day: str
    from_unix_s: float  # the camera's midnights, which are not always 24 hours apart
    until_unix_s: float
    events: list[StoredEvent]
    activity: list[StoredActivity]
    segments: list[VideoPart]
    blind: list[BlindSpan]


class Neighbours(Struct, frozen=True):
    previous: int | None
    next: int | None


class StoredFile(Struct, frozen=True):
    seq: int  # of the record that named it
    path: str


class Removal(Struct, frozen=True):
    by: Remover
    files: tuple[StoredFile, ...]


class GrowingClip(Struct, frozen=True):
    """A part of an event's video that is being written."""

    event: int
    path: str  # the name that it will have
    whole_bytes: int  # so many are durable whole fragments, and play as they are


class Usage(Struct, frozen=True):
    events: int
    used_bytes: int
    max_bytes: int
    free_bytes: int
    kept_bytes: int = 0


class Archive(Protocol):
    """Raises OSError while storage is failing."""

    @property
    def root(self) -> Path: ...

    def days(self) -> list[tuple[str, int]]:
        """Each day that has any footage, with its count of events, newest first."""

    def events(
        self,
        *,
        day: str | None = None,
        zone: str | None = None,
        kind: str | None = None,
        kept: bool = False,
        before: int | None = None,
        limit: int = 100,
    ) -> list[StoredEvent]:
        """Newest first. `kind` is an object's, `kept` leaves out the rest, `before` is an id."""

    def event(self, event: int) -> StoredEvent | None: ...

    def activity(self, activity: int) -> StoredActivity | None: ...

    def neighbours(
        self, event: int, *, zone: str | None = None, kind: str | None = None, kept: bool = False
    ) -> Neighbours:
        """The matching events on either side of an id, which need not be stored any more."""

    def timeline(self, day: str) -> Timeline:
        """Raises ValueError if that is not a day."""

    def keep(self, event: int, kept: bool, by: str) -> None:
        """Spare an event or an activity from retention, or stop. Raises ChangeRefusedError."""

    def delete(self, event: int, by: str) -> None:
        """An event or an activity, kept or not. Raises ChangeRefusedError."""

    def lines_from(self, seq: int) -> Iterator[bytes]:
        """The log's lines, each with its newline, from this `seq` on."""

    def usage(self) -> Usage:
        """From memory: never waits for the disk."""

    def load_state(self, name: str) -> bytes | None:
        """A small named value that survives restarts, such as the arm switch."""

    def save_state(self, name: str, value: bytes) -> None:
        """Stores it atomically in the background: never waits for the disk."""


class Originals(Archive, Protocol):
    """What making copies needs besides."""

    @property
    def removing(self) -> Signal[Removal]:
        """Sent on the storage thread, just before the files are unlinked."""

    def growing_clips(self) -> list[GrowingClip]:
        """From memory: never waits for the disk."""

    def read_growing(self, path: str, from_byte: int, max_bytes: int) -> bytes | None:
        """Of a growing clip's whole fragments. None once it has stopped growing.

        Finishing a clip rewrites its header, so its file must not be read in any other way.
        """
