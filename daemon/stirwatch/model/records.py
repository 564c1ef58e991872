"""The records: one JSON object a line, the same in the log, on the socket and from `scan`.

An event's id is the `seq` of its motion_start. Places and areas are fractions of the picture.
A record of files is sent once they are durable, and its paths are relative to the storage folder.
"""

from typing import Literal, TypeAlias

import msgspec

Box: TypeAlias = tuple[float, float, float, float]  # x, y, width, height
Kind: TypeAlias = Literal["person", "vehicle", "animal"]
Moment: TypeAlias = Literal["start", "peak", "zone", "object"]

FORMAT_VERSION = 1

_encoder = msgspec.json.Encoder()


def rounded(box: Box) -> Box:
    x, y, width, height = box
    return round(x, 4), round(y, 4), round(width, 4), round(height, 4)


class Record(msgspec.Struct, frozen=True, kw_only=True, tag_field="type"):
    """The fields of every record. The bus fills them in, keeping an `offset_s` that is given."""

    v: int = FORMAT_VERSION
    seq: int = 0
    camera: str = ""
    time: str = ""  # RFC 3339, with the local offset; the moment of offset_s
    offset_s: float = -1.0

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    def line(self) -> bytes:
        return _encoder.encode(self) + b"\n"


class TrackPath(msgspec.Struct, frozen=True):
    track: int
    path: tuple[tuple[float, float, float], ...]  # offset_s, x, y


class Peak(msgspec.Struct, frozen=True):
    offset_s: float
    area: float
    boxes: tuple[Box, ...] = ()


class Mover(msgspec.Struct, frozen=True):
    track: int
    kind: Kind | None
    box: Box
    zones: tuple[str, ...]


class MotionStart(Record, frozen=True, kw_only=True, tag="motion_start"):
    event: int = 0
    cause: Literal["motion", "trigger", "continued"] = "motion"
    label: str | None = None  # what an external trigger called itself
    zones: tuple[str, ...] = ()
    boxes: tuple[Box, ...] = ()
    area: float = 0.0
    tracks: tuple[TrackPath, ...] = ()


class MotionUpdate(Record, frozen=True, kw_only=True, tag="motion_update"):
    """Motion has reached a zone, or has left one while the event goes on elsewhere."""

    event: int
    zones: tuple[str, ...]  # all so far
    active: tuple[str, ...] = ()


class MotionEnd(Record, frozen=True, kw_only=True, tag="motion_end"):
    event: int
    # quiet, max_length (the next event starts at once), disarmed, camera_lost, stopped,
    # or interrupted (written by the start after a crash)
    reason: str = "quiet"
    duration_s: float = 0.0
    zones: tuple[str, ...] = ()
    peak: Peak | None = None
    tracks: tuple[TrackPath, ...] = ()
    objects: tuple[Kind, ...] = ()  # the kinds of its tracks, in the order that they were found


class Object(Record, frozen=True, kw_only=True, tag="object"):
    """One of an event's tracks has got its kind, or has turned out to be a person after all."""

    event: int
    track: int
    kind: Kind
    confidence: float
    box: Box
    zones: tuple[str, ...] = ()


class Presence(Record, frozen=True, kw_only=True, tag="presence"):
    """A kind has reached a zone, or has left one while the event goes on."""

    event: int
    objects: dict[Kind, tuple[str, ...]]  # each kind in view, with the zones that it is in


class Snapshot(Record, frozen=True, kw_only=True, tag="snapshot"):
    event: int
    moment: Moment
    path: str = ""  # storage fills in both
    mask: str = ""
    # What this picture shows, which may be less than the event has.
    zones: tuple[str, ...] = ()
    objects: tuple[Kind, ...] = ()
    movers: tuple[Mover, ...] = ()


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


class Activity(Record, frozen=True, kw_only=True, tag="activity"):
    """Motion that might have been somebody. It is stored, and alerts nobody."""

    reason: str  # why it did not become an event
    score: float = 0.0  # the highest log-odds that it reached
    duration_s: float = 0.0  # of the motion, which began at offset_s
    zones: tuple[str, ...] = ()
    boxes: tuple[Box, ...] = ()  # in the snapshot
    snapshot: str | None = None
    path: str | None = None  # None if its video could not be stored
    part: int = 1  # each part of its video has a record, and the first has the snapshot
    start_s: float = 0.0  # the offset of the video's first frame
    video_s: float = 0.0  # the video's length
    size_bytes: int = 0
    interrupted: bool = False


class Segment(Record, frozen=True, kw_only=True, tag="segment"):
    """A piece of continuous video, whose first frame is at offset_s."""

    path: str = ""
    duration_s: float = 0.0
    size_bytes: int = 0
    frames_dropped: int | None = 0
    interrupted: bool = False


class Health(Record, frozen=True, kw_only=True, tag="health"):
    """A problem has begun (`ok` false) or is over."""

    problem: str
    ok: bool
    detail: str = ""


class Armed(Record, frozen=True, kw_only=True, tag="armed"):
    armed: bool
    by: str  # socket, web, mqtt or schedule


class Downtime(Record, frozen=True, kw_only=True, tag="downtime"):
    """The daemon has started again. It was not running until this record's time."""

    cause: Literal["stopped", "crash", "power_cut"]
    since: str | None  # when it stopped; after a crash or a power cut, its last sign of life
    armed: bool = True  # as it starts


class Kept(Record, frozen=True, kw_only=True, tag="kept"):
    event: int  # or an activity's id
    kept: bool
    by: str


class Deleted(Record, frozen=True, kw_only=True, tag="deleted"):
    """By the owner. Retention makes no records."""

    event: int  # or an activity's id
    by: str


class BackupMissed(Record, frozen=True, kw_only=True, tag="backup_missed"):
    """These files have gone from storage, and were never copied to `backup.to`."""

    paths: tuple[str, ...]
    reason: str  # retention; or missing, if something else removed them
