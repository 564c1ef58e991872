"""How recording hands MP4 bytes to storage. No call waits for a disk, except under `scan`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias

from stirwatch.model.records import Activity, Segment


@dataclass(frozen=True, slots=True)
class ActivityDraft:
    record: Activity  # with its times, and without its files
    jpeg: bytes | None


# What a clip is of: an event by its id, activity, or the segment whose first frame is at its time.
Subject: TypeAlias = int | ActivityDraft | Segment


@dataclass(frozen=True, slots=True)
class ClipFacts:
    start_s: float
    duration_s: float
    frames_dropped: int | None = None


@dataclass(frozen=True, slots=True)
class Ending:
    """What completes an MP4. The file plays after each step, provided that they are in order."""

    tail: bytes  # first appended
    patches: tuple[tuple[int, bytes], ...]  # then written over the file, each at its position
    facts: ClipFacts


class ClipOutput(Protocol):
    @property
    def is_large(self) -> bool:
        """Time to go on in a new file."""

    def append(self, data: bytes) -> bool:
        """False if storage can take no more: it closes the clip with what it already has."""

    def finish(self, ending: Ending) -> None: ...


class ClipStore(Protocol):
    @property
    def takes_clips(self) -> bool:
        """False while the disk is full, or too much is waiting for it."""

    def open_clip(self, subject: Subject) -> ClipOutput:
        """Again with the same event or draft, it opens the next part."""

    def clip_failed(self, subject: Subject, reason: str) -> None:
        """Under no lock. Activity with no video at all still gets its record and snapshot."""


# Cuts an unfinished MP4 back to its playable part. None if there is none.
Salvage: TypeAlias = Callable[[Path], ClipFacts | None]
