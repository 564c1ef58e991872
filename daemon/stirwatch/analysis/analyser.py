"""Frames in, records out: the one loop of `run`, `scan`, `calibrate` and the scenario tests."""

import time

from segcore import Segmenter
from stirwatch.analysis.event_records import EventRecords
from stirwatch.analysis.events import EventMachine
from stirwatch.analysis.kernels import ready_kernels
from stirwatch.analysis.pace import Pacer
from stirwatch.analysis.skipping import FrameSkipper
from stirwatch.model.arming import Arming
from stirwatch.model.bus import Bus
from stirwatch.model.observation import Analysis, Highlight
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats
from stirwatch.model.status import Progress
from stirwatch.model.video import Frame, Gap, Picture, Stream
from stirwatch.settings.root import Settings


class Analyser:
    """It has no clock and no thread. Only `reconfigure` and subscribing are for other threads."""

    def __init__(self, settings: Settings, bus: Bus, arming: Arming, stats: Stats) -> None:
        self.progress = Progress()
        self.highlights: Signal[Highlight] = Signal()
        self.analysed: Signal[Analysis] = Signal()
        self.watched: Signal[Analysis] = Signal()  # the same, but a listener gets the full rate
        self._settings = self._wanted_settings = settings
        self._arming, self._stats = arming, stats
        self._pacer = Pacer(settings.analysis.fps)
        self._skipper: FrameSkipper | None = None
        self._machine = EventMachine(settings.events)
        self._records = EventRecords(bus, stats, self.highlights)

    @property
    def segmenter(self) -> Segmenter:
        assert self._skipper is not None, "there has been no frame"
        return self._skipper.detector.segmenter

    def reconfigure(self, settings: Settings) -> None:
        self._wanted_settings = settings

    def add(self, item: Frame | Gap) -> None:
        if isinstance(item, Gap):
            self._on_gap()
        else:
            self._on_frame(item)

    def finish(self, reason: str = "stopped") -> None:
        """Ends the open event, if any."""
        self._records.announce(self._machine.finish(reason))
        self.progress.event = None

    def relearn(self) -> None:
        """The learnt background no longer holds."""
        if self._skipper:
            self._skipper.reset()

    def _on_gap(self) -> None:
        self._arming.take_trigger()  # it must not fire when the camera returns
        if self.progress.state != "no_camera":
            self.progress.state = "no_camera"
            self.finish("camera_lost")
            self.relearn()

    def _on_frame(self, frame: Frame) -> None:
        if self._skipper is None or frame.stream is not self.progress.stream:
            self._skipper = self._skipper_for(frame.stream)
        if self._wanted_settings is not self._settings:
            self._settings = self._wanted_settings
            self._skipper.reconfigure(self._settings)
            self._machine.reconfigure(self._settings.events)
        self._stats.frames += 1
        if self._pacer.is_due(frame.offset_s) and (
            self.watched or self._arming.is_triggered or not self._skipper.skips(frame)
        ):
            self._analyse(frame, self._skipper)

    def _analyse(self, frame: Frame, skipper: FrameSkipper) -> None:
        progress, stats = self.progress, self._stats
        began_s = time.monotonic()
        picture = frame.analysis()
        converted_s = time.monotonic()
        seen = skipper.look(picture, frame.offset_s, frame.exposure)
        detected_s = time.monotonic()

        is_armed = self._arming.covers(frame.offset_s)
        # A trigger that follows arming at once waits for the first frame of the armed time.
        if (is_armed or not self._arming.armed) and (trigger := self._arming.take_trigger()):
            self._records.note_trigger(trigger.label)
            self._machine.trigger(trigger.duration_s)
        if changes := self._machine.update(seen, armed=is_armed):
            self._records.announce(changes, Analysis(frame, picture, seen, None, self._background))
        if event := self._machine.current:
            self._records.announce_zones(event)
        skipper.plan(seen, in_event=event is not None)
        progress.event = self._records.event
        progress.state = "motion" if event else "learning" if seen.result.learning else "watching"
        analysis = Analysis(frame, picture, seen, progress.event, self._background)
        self.analysed.send(analysis)
        self.watched.send(analysis)
        stats.frames_analysed += 1
        stats.stages_s.convert += converted_s - began_s
        stats.stages_s.detect += detected_s - converted_s
        stats.stages_s.publish += time.monotonic() - detected_s

    def _skipper_for(self, stream: Stream) -> FrameSkipper:
        """A file that loops starts an equal stream, and keeps what has been learnt."""
        before, self.progress.stream = self.progress.stream, stream
        if self._skipper and stream == before:
            return self._skipper
        self.finish("camera_lost")
        ready_kernels()
        return FrameSkipper.for_stream(self._settings, stream)

    def _background(self) -> Picture:
        return Picture("yuyv", (self.segmenter.centroids(0),))
