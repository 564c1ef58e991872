"""What the daemon is doing."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from stirwatch.model.archive import Usage
from stirwatch.model.video import Codec

State = Literal["starting", "learning", "watching", "motion", "no_camera"]


@dataclass(slots=True)
class Progress:
    """Written by the Analyser alone."""

    state: State = "starting"
    event: int | None = None
    advanced_at_s: float = 0.0  # time.monotonic() when the last frame or gap was dealt with


class BackupStatus(msgspec.Struct, frozen=True):
    files: int  # that wait to be copied
    age_s: float  # how long the oldest has waited


class Video(msgspec.Struct, frozen=True):
    """What the camera sends to be recorded."""

    device: str
    codec: Codec
    size: tuple[int, int]
    analysis_size: tuple[int, int] | None
    fps: float  # measured over the last few seconds, as is analysis_fps
    analysis_fps: float
    keyframe_every_s: float
    analyses_sub: bool  # a smaller stream is analysed in its place
    is_encoded: bool  # clips have to be encoded


class Status(msgspec.Struct, frozen=True):
    camera: str
    state: State
    armed: bool
    event: int | None
    problems: dict[str, str]
    uptime_s: float
    size: tuple[int, int] | None
    analysis_size: tuple[int, int] | None
    fps: float
    analysis_fps: float
    video: Video | None
    cpu_s: float  # of the whole process, since its start
    last_seq: int
    counts: dict[str, int]  # frames, frames_analysed, events, and the adapters' own
    drops: dict[str, int]
    stages_s: dict[str, float]
    storage: Usage | None
    web_url: str | None
    backup: BackupStatus | None = None
