"""The Analyser on a file at full speed, with the outputs that only `scan` has."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from stirwatch.analysis.analyser import Analyser
from stirwatch.analysis.objects.labeller import Labeller
from stirwatch.cli.scan_pictures import annotating, write_masks
from stirwatch.model.arming import Arming
from stirwatch.model.bus import Bus
from stirwatch.model.clock import Clock
from stirwatch.model.errors import StirwatchError
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.observation import Analysis
from stirwatch.model.problems import Problems
from stirwatch.model.records import MotionStart, Record
from stirwatch.model.signals import Signal
from stirwatch.model.spans import Doubt, Span
from stirwatch.model.stats import Stats
from stirwatch.model.video import Frame, Packet, Sound, Source
from stirwatch.settings.base import DAY_S
from stirwatch.settings.root import Settings


@dataclass(frozen=True)
class Outputs:
    masks: Path | None = None
    annotated: Path | None = None
    clips: Path | None = None
    label: str = ""  # what the clips' names begin with
    activity: bool = False


_NO_OUTPUTS = Outputs()


class Scan:
    """The parts of the daemon that a file needs. Subscribe to them, and then `run`."""

    def __init__(self, settings: Settings, lifetime: Lifetime | None = None) -> None:
        # What is cut and shown is chosen by the outputs, whatever the camera itself stores.
        wanted = {"enabled": True, "activity": True, "audio": True, "continuous": False}
        settings = replace(settings, recording=replace(settings.recording, **wanted))
        started_s = time.time()
        self.clock = Clock(lambda: started_s + self.clock.now_s())  # as if it were played from now
        self._failures: list[Exception] = []
        self.bus = Bus(settings.camera, self.clock, self._failures.append)
        self.stats, self.lifetime = Stats(), lifetime or Lifetime()
        self._arming = Arming(self.bus)
        self.analyser = Analyser(settings, self.bus, self._arming, self.stats)
        self._labeller = Labeller(settings, self.analyser, self.bus, self._arming, self.stats)
        self._packets: Signal[Packet | Sound] = Signal()
        self.frames: Signal[Frame] = Signal()
        self._settings = settings

    def run(self, source: Source, wanted: Outputs = _NO_OUTPUTS) -> None:
        """Outputs are finished even if the source fails part-way."""
        settings, watched = self._settings, self.analyser.watched
        try:
            with ExitStack() as outputs:
                outputs.callback(self._labeller.close)
                if wanted.masks:
                    write_masks(settings, self.frames, watched, wanted.masks)
                if wanted.annotated:
                    outputs.enter_context(
                        annotating(settings, watched, Problems(self.bus), wanted.annotated)
                    )
                if wanted.clips:
                    outputs.callback(self._cut_clips(wanted.clips, wanted))
                elif wanted.activity:
                    self.analyser.spans.subscribe(self._publish_activity)
                outputs.callback(self.analyser.finish)
                for item in outputs.enter_context(closing(source.frames(self._packets.send))):
                    if self.lifetime.stopping.is_set() or self._failures:
                        break
                    self.clock.advance(item.offset_s)
                    self.frames.send(item)
                    self.analyser.add(item)
            if self._failures:
                raise self._failures[0]
        except BrokenPipeError:
            raise
        except OSError as error:
            raise StirwatchError(
                f"can't write {error.filename or 'output'}: {error.strerror}"
            ) from None

    def _publish_activity(self, span: Span) -> None:
        if isinstance(span.owner, Doubt) and not span.is_open:
            self.bus.publish(span.owner.record)

    def _cut_clips(self, folder: Path, wanted: Outputs) -> Callable[[], None]:
        """Returns the function that finishes them. It waits for the encoder, and drops nothing."""
        from stirwatch.recording.recorder import Recorder
        from stirwatch.storage.clip_folder import ClipFolder

        starts_s: dict[int, float] = {}

        def note_start(record: Record) -> None:
            if isinstance(record, MotionStart):
                starts_s[record.event] = record.offset_s

        def stem_of(draft: int | Record) -> str:
            is_event = isinstance(draft, int)
            start_s = starts_s[draft] if isinstance(draft, int) else draft.offset_s
            minutes, seconds = divmod(int(start_s), 60)
            when = f"{minutes // 60}h{minutes % 60:02}m{seconds:02}s"
            return f"{wanted.label}_{when}{'' if is_event else '_activity'}"

        def keep(span: Span) -> None:
            is_unwanted = isinstance(span.owner, Doubt) and not wanted.activity
            recorder.keep(replace(span, owner=None) if is_unwanted else span)

        store = ClipFolder(folder, self.bus.publish, stem_of)
        recorder = Recorder(self._settings, store, self.clock, self._arming, self.stats, live=False)

        def hold(analysis: Analysis) -> None:
            recorder.work()
            recorder.hold(analysis.undecided_from_s)

        def finish() -> None:
            recorder.stop(patience_s=DAY_S)
            recorder.work()

        self.bus.subscribe(note_start)
        self._packets.subscribe(recorder.add)
        self.analyser.spans.subscribe(keep)
        self.analyser.analysed.subscribe(hold)
        return finish
