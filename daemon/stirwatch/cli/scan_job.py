"""The scan of one input, told as a stream of news that can cross to another process."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from stirwatch.analysis.explain import Explainer, Stretch
from stirwatch.camera.file import FileSource
from stirwatch.cli.scan_filter import ObjectFilter
from stirwatch.cli.scan_outputs import Outputs, Scan
from stirwatch.model.errors import StirwatchError
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.records import Kind, Record
from stirwatch.model.video import Frame
from stirwatch.settings.root import Settings

_PROGRESS_EVERY_S = 2.0  # of video


@dataclass(frozen=True)
class Progress:
    offset_s: float
    share: float  # 0 if the length is unknown


@dataclass(frozen=True)
class Done:
    events: int = 0
    frames: int = 0
    frames_analysed: int = 0
    scanned_s: float = 0.0
    failure: str | None = None


News: TypeAlias = Record | Stretch | Progress | Done


@dataclass(frozen=True)
class Job:
    path: Path
    settings: Settings
    outputs: Outputs
    images_fps: float | None
    objects: list[Kind]
    explains: bool
    all_cores: bool

    def run(self, tell: Callable[[News], None], lifetime: Lifetime) -> None:
        scan, failure, told_s = Scan(self.settings, lifetime), None, 0.0
        source = FileSource(
            self.path,
            self.settings,
            images_fps=self.images_fps,
            all_cores=self.all_cores,
            with_sound=bool(self.outputs.clips),
        )

        def tell_progress(frame: Frame) -> None:
            nonlocal told_s
            if frame.offset_s >= told_s + _PROGRESS_EVERY_S:
                told_s, length_s = frame.offset_s, source.duration_s
                tell(Progress(told_s, min(told_s / length_s, 1.0) if length_s else 0.0))

        chosen, explainer = ObjectFilter(self.objects), Explainer(tell)
        scan.frames.subscribe(tell_progress)
        scan.bus.subscribe(chosen.add)
        chosen.records.subscribe(tell)
        if self.explains:
            scan.bus.subscribe(explainer.on_record)
            scan.analyser.analysed.subscribe(explainer.on_analysis)
        try:
            scan.run(source, self.outputs)
        except StirwatchError as error:
            failure = str(error)
        explainer.finish()
        counts = scan.stats.totals()[0]
        events = counts.get("events", 0) - len(chosen.events_left_out)
        frames = counts.get("frames", 0), counts.get("frames_analysed", 0)
        tell(Done(events, *frames, scan.clock.now_s(), failure))
