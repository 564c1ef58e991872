"""Frames in, records out: the one path that `run` and `scan` share."""

import time
from contextlib import closing

from stirwatch.analysis import Analysis
from stirwatch.announcer import Announcer
from stirwatch.detection import EventMachine, Lookout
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
        self._lookout: Lookout | None = None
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
        if self._lookout is None or frame.stream is not hub.progress.stream:
            self._lookout = self._lookout_for(frame.stream)
        if hub.settings is not self._settings:
            self._settings = hub.settings
            self._lookout.reconfigure(self._settings)
            self._machine.reconfigure(self._settings.events)
        hub.frames.send(frame)
        hub.stats.frames += 1
        hub.stats.stages_s.buffer += time.monotonic() - began_s
        is_due = self._pacer.is_due(frame.offset_s) and (
            bool(hub.watched) or hub.arming.is_triggered or not self._lookout.skips(frame)
        )
        if is_due:
            self._analyse(frame, self._lookout)
        if self._meter:
            now_s = time.monotonic()
            self._meter.note(frame.offset_s, is_due, now_s - began_s, now_s)

    def _analyse(self, frame: Frame, lookout: Lookout) -> None:
        hub, progress = self._hub, self._hub.progress
        began_s = time.monotonic()
        picture = frame.analysis()
        converted_s = time.monotonic()
        seen = lookout.look(picture, frame.offset_s, frame.exposure)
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
        lookout.plan(seen, in_event=event is not None)
        progress.state = "motion" if event else "learning" if seen.result.learning else "watching"
        analysis = Analysis(frame, picture, seen, progress.event, self._background)
        hub.analysed.send(analysis)
        hub.watched.send(analysis)
        hub.stats.frames_analysed += 1
        hub.stats.stages_s.convert += converted_s - began_s
        hub.stats.stages_s.detect += detected_s - converted_s
        hub.stats.stages_s.publish += time.monotonic() - detected_s

    def _lookout_for(self, stream: Stream) -> Lookout:
        """A file that loops starts an equal stream, and keeps what has been learnt."""
        before, self._hub.progress.stream = self._hub.progress.stream, stream
        if self._lookout and stream == before:
            return self._lookout
        self._end_event("camera_lost")
        ready_kernels()
        return Lookout.for_stream(self._settings, stream)

    def _end_event(self, reason: str) -> None:
        self._announcer.announce(self._machine.finish(reason))

    def _relearn(self) -> None:
        if self._lookout:
            self._lookout.reset()

    def _background(self) -> Picture:
        assert self._lookout is not None
        return Picture("yuyv", (self._lookout.detector.background(),))
