"""Frames in, records out: the one path that `run` and `scan` share."""

import time
from contextlib import closing

from stirwatch.analysis import Analysis
from stirwatch.announcer import Announcer
from stirwatch.detection import Detector, EventMachine
from stirwatch.frames import Frame, Gap, Picture, Source, Stream
from stirwatch.hub import Hub
from stirwatch.kernels import ready_kernels
from stirwatch.pace import Pacer, RateMeter


class Pipeline:
    def __init__(self, hub: Hub, *, is_live: bool) -> None:
        """Only a live source can be fallen behind."""
        self._hub = hub
        self._settings = hub.settings
        self._pacer = Pacer(hub.settings.analysis.fps)
        self._meter = RateMeter(hub) if is_live else None
        self._detector: Detector | None = None
        self._machine = EventMachine(hub.settings.events)
        self._announcer = Announcer(hub)
        hub.relearn.subscribe(lambda _: self._relearn())

    def run(self, source: Source) -> None:
        """Until the source ends or fails, or the process is stopping. Leaves no event open."""
        hub = self._hub
        with closing(source.frames()) as frames:
            try:
                for item in frames:
                    if hub.lifetime.stopping.is_set():
                        break
                    hub.bus.offset_s = item.offset_s
                    if isinstance(item, Gap):
                        self._on_gap(item)
                    else:
                        self._on_frame(item)
                    hub.progress.advanced_at_s = time.monotonic()
            finally:  # before the source is closed, which can hang
                self._end_event("stopped")

    def _on_gap(self, gap: Gap) -> None:
        progress = self._hub.progress
        self._hub.arming.take_trigger()  # it must not fire when the camera returns
        if progress.state != "no_camera":
            progress.state, progress.fps, progress.analysis_fps = "no_camera", 0.0, 0.0
            self._end_event("camera_lost")
            self._relearn()
            if self._meter:
                self._meter.restart()
        self._hub.frames.send(gap)

    def _on_frame(self, frame: Frame) -> None:
        hub, began_s = self._hub, time.monotonic()
        if self._detector is None or frame.stream is not hub.progress.stream:
            self._detector = self._detector_for(frame.stream)
        hub.frames.send(frame)
        stages_s = {"buffer": time.monotonic() - began_s}
        is_due = self._pacer.is_due(frame.offset_s)
        if is_due:
            stages_s |= self._analyse(frame, self._detector)
        hub.stats.note_frame(is_due, stages_s)
        if self._meter:
            now_s = time.monotonic()
            self._meter.note(frame.offset_s, is_due, now_s - began_s, now_s)

    def _analyse(self, frame: Frame, detector: Detector) -> dict[str, float]:
        """Returns the seconds spent, by stage."""
        hub, progress = self._hub, self._hub.progress
        if hub.settings is not self._settings:
            self._reconfigure(detector)
        began_s = time.monotonic()
        picture = frame.analysis()
        converted_s = time.monotonic()
        seen = detector.process(picture.pixels, picture.layout, frame.offset_s, frame.exposure)
        detected_s = time.monotonic()

        if trigger := hub.arming.take_trigger():
            self._announcer.trigger_label = trigger.label
            self._machine.trigger(trigger.duration_s)
        if changes := self._machine.update(seen, armed=hub.arming.armed):
            self._announcer.announce(
                changes, Analysis(frame, picture, seen, None, self._background)
            )
        if event := self._machine.current:
            self._announcer.announce_zones(event)
        progress.state = "motion" if event else "learning" if seen.result.learning else "watching"
        if hub.analysed:
            hub.analysed.send(Analysis(frame, picture, seen, progress.event, self._background))
        return {
            "convert": converted_s - began_s,
            "detect": detected_s - converted_s,
            "publish": time.monotonic() - detected_s,
        }

    def _detector_for(self, stream: Stream) -> Detector:
        """A file that loops starts an equal stream, and keeps what has been learnt."""
        before, self._hub.progress.stream = self._hub.progress.stream, stream
        if self._detector and stream == before:
            return self._detector
        self._end_event("camera_lost")
        ready_kernels()
        return Detector.for_stream(self._settings, stream)

    def _reconfigure(self, detector: Detector) -> None:
        settings = self._settings = self._hub.settings
        hidden = [area.points for area in settings.privacy.values()]
        detector.reconfigure(settings.detection, confirm_s=settings.events.confirm_s, hidden=hidden)
        self._machine.reconfigure(settings.events)

    def _end_event(self, reason: str) -> None:
        self._announcer.announce(self._machine.finish(reason))

    def _relearn(self) -> None:
        if self._detector:
            self._detector.reset()

    def _background(self) -> Picture:
        assert self._detector is not None
        return Picture("yuyv", (self._detector.background(),))
