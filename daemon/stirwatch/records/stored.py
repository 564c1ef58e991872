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
    duration_s: float
    size_bytes: int
    frames_dropped: int = 0
    interrupted: bool = False
