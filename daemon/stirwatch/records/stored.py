"""Records of files, sent once the files are durable. Paths are relative to the storage folder."""

from typing import Literal

from stirwatch.records.base import Record


class Snapshot(Record, frozen=True, kw_only=True, tag="snapshot"):
    event: int
    moment: Literal["start", "peak"]
    path: str
    mask: str


class Clip(Record, frozen=True, kw_only=True, tag="clip"):
    event: int
    path: str
    start_s: float = 0.0  # the offset of its first frame
    duration_s: float
    size_bytes: int
    frames_dropped: int | None = 0  # None: unknown, because the clip was salvaged
    interrupted: bool = False  # by a crash or by failing storage


class ClipFailed(Record, frozen=True, kw_only=True, tag="clip_failed"):
    """Some or all of an event's video was lost."""

    event: int
    reason: str
