"""The one object that the pipeline and the adapters share."""

import threading
import time
from dataclasses import dataclass
from typing import Literal

import msgspec

from stirwatch.analysis import Analysis, Highlight
from stirwatch.archive import Archive, Usage
from stirwatch.arming import Arming
from stirwatch.bus import Bus
from stirwatch.frames import Frame, Gap, Stream
from stirwatch.health import Problems
from stirwatch.lifetime import Lifetime
from stirwatch.settings.root import Settings
from stirwatch.signals import Signal
from stirwatch.stats import Stats

State = Literal["starting", "learning", "watching", "motion", "no_camera"]


@dataclass(slots=True)
class Progress:
    """Written by the pipeline alone."""

    state: State = "starting"
    stream: Stream | None = None
    event: int | None = None
    fps: float = 0.0  # measured over the last few seconds, as is analysis_fps
    analysis_fps: float = 0.0
    advanced_at_s: float = 0.0  # time.monotonic() when the last frame or gap was dealt with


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
    last_seq: int
    counts: dict[str, int]  # frames, frames_analysed, events, and the adapters' own
    drops: dict[str, int]
    stages_s: dict[str, float]
    storage: Usage | None
    web_url: str | None


class Hub:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings  # replaced by a reload
        self.bus = Bus(settings.camera)
        self.problems = Problems(self.bus)
        self.arming = Arming(self.bus)
        self.stats = Stats()
        self.lifetime = Lifetime()
        self.progress = Progress()
        self.started = threading.Event()  # storage is open: records may be published
        self.archive: Archive | None = None  # set by storage; `scan` has none
        self.web_url: str | None = None  # set by the web server once it listens

        # Sent on the analysis thread, in this order for each frame.
        self.frames: Signal[Frame | Gap] = Signal()
        self.highlights: Signal[Highlight] = Signal()
        self.analysed: Signal[Analysis] = Signal()
        self.watched: Signal[Analysis] = Signal()  # the same, but listening keeps analysis awake
        # Sent to the pipeline, on its own thread: the learnt background no longer holds.
        self.relearn: Signal[None] = Signal()
        # Sent on the main thread: before the file is read, and after, even if it was refused.
        self.reloading: Signal[None] = Signal()
        self.reloaded: Signal[Settings] = Signal()
        self._started_s = time.monotonic()

    def status(self) -> Status:
        progress, stream = self.progress, self.progress.stream
        counts, drops, stages_s = self.stats.totals()
        return Status(
            camera=self.settings.camera,
            state=progress.state,
            armed=self.arming.armed,
            event=progress.event,
            problems=self.problems.standing(),
            uptime_s=round(time.monotonic() - self._started_s, 1),
            size=(stream.width, stream.height) if stream else None,
            analysis_size=(stream.analysis_width, stream.analysis_height) if stream else None,
            fps=round(progress.fps, 1),
            analysis_fps=round(progress.analysis_fps, 1),
            last_seq=self.bus.next_seq - 1,
            counts=counts,
            drops=drops,
            stages_s=stages_s,
            storage=self.archive.usage() if self.archive else None,
            web_url=self.web_url,
        )
