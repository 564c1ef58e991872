"""An event's id is the `seq` of its motion_start. Places and areas are picture fractions."""

from typing import Literal, TypeAlias

import msgspec

from stirwatch.records.base import Record

Box: TypeAlias = tuple[float, float, float, float]  # x, y, width, height


class TrackPath(msgspec.Struct, frozen=True):
    track: int
    path: tuple[tuple[float, float, float], ...]  # offset_s, x, y


class Peak(msgspec.Struct, frozen=True):
    offset_s: float
    area: float
    boxes: tuple[Box, ...] = ()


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
