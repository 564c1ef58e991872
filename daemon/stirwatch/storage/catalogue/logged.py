"""What the catalogue takes from a line of the log, written by this release or any other."""

from datetime import datetime
from typing import Annotated, TypeAlias

import msgspec

from stirwatch.model.records import Box, Peak

_Whole: TypeAlias = Annotated[int, msgspec.Meta(gt=-(2**62), lt=2**62)]


class Logged(msgspec.Struct):
    seq: _Whole
    type: str
    time: str
    offset_s: float
    event: _Whole | None = None
    duration_s: float = 0.0
    reason: str = ""
    score: float = 0.0
    zones: tuple[str, ...] = ()
    boxes: tuple[Box, ...] = ()
    peak: Peak | None = None
    kind: str = ""
    objects: tuple[str, ...] | dict[str, object] = ()  # a `presence` record has them by kind
    path: str | None = None
    mask: str | None = None
    snapshot: str | None = None
    size_bytes: _Whole = 0
    start_s: float = 0.0
    video_s: float = 0.0
    interrupted: bool = False
    kept: bool = False
    problem: str = ""
    ok: bool = True
    detail: str = ""
    armed: bool = True
    by: str = ""
    cause: str = ""
    since: str | None = None

    def __post_init__(self) -> None:
        unix_s(self.since or self.time)
        unix_s(self.time)


class Details(msgspec.Struct, omit_defaults=True):
    boxes: tuple[Box, ...] = ()
    reason: str = ""
    score: float = 0.0


_decode = msgspec.json.Decoder(Logged).decode


def parse(line: bytes) -> Logged | None:
    try:
        return _decode(line)
    except (msgspec.DecodeError, ValueError, OverflowError):
        return None


def unix_s(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
