"""Frames in, records out: the one loop of `run`, `scan`, `calibrate` and the scenario tests."""

import math
import time
from collections import deque

from msgspec.structs import replace

from segcore import Segmenter
from stirwatch.analysis.activity import ActivityKeeper
from stirwatch.analysis.detector import Detector
from stirwatch.analysis.event_records import EventRecords
from stirwatch.analysis.events import EventMachine
from stirwatch.analysis.kernels import ready_kernels
from stirwatch.analysis.skipping import FrameSkipper
from stirwatch.analysis.spans import SpanSender
from stirwatch.model.arming import Arming
from stirwatch.model.bus import Bus
from stirwatch.model.observation import Analysis, Highlight, Observation
from stirwatch.model.records import Kind
from stirwatch.model.signals import Signal
from stirwatch.model.spans import Span
from stirwatch.model.stats import Stats
from stirwatch.model.status import Progress
from stirwatch.model.video import Frame, Gap, Picture
from stirwatch.settings.root import Settings


class Analyser:
    """It has no clock and no thread.

    Only `reconfigure`, `next_look_s`, `note_kind` and subscribing are for other threads.
    """

    def __init__(self, settings: Settings, bus: Bus, arming: Arming, stats: Stats) -> None:
        self.progress = Progress()
        self.highlights: Signal[Highlight] = Signal()
        self.spans: Signal[Span] = Signal()
        self.analysed: Signal[Analysis] = Signal()  # each look, on which the decisions rest
        self.watched: Signal[Analysis] = Signal()  # each paced frame; listening decides nothing
        self._settings = self._wanted_settings = settings
        self._arming, self._stats = arming, stats
        self._armed_time = arming.latest
        self._skipper = FrameSkipper(settings)
        self._detector: Detector | None = None
        self._machine = EventMachine(settings.events)
        spans = SpanSender(self.spans)
        self._records = EventRecords(bus, stats, self.highlights, spans)
        self._activity = ActivityKeeper(settings.recording, spans)
        self._kinds: deque[tuple[int, Kind]] = deque()
        self._latest: Analysis | None = None

    @property
    def segmenter(self) -> Segmenter:
        assert self._detector is not None, "there has been no frame"
        return self._detector.segmenter

    def reconfigure(self, settings: Settings) -> None:
        self._wanted_settings = settings

    def note_kind(self, track: int, kind: Kind) -> None:
        """What a track has turned out to be. It counts from the next frame."""
        self._kinds.append((track, kind))

    def next_look_s(self) -> float:
        """Frames before this offset would only be skipped or kept, so they can wait for it."""
        if self._arming.is_triggered or self._kinds:
            return -math.inf
        return self._skipper.next_frame_s if self.watched else self._skipper.next_look_s

    def add(self, item: Frame | Gap) -> None:
        if isinstance(item, Gap):
            self._on_gap()
            return
        if self._wanted_settings is not self._settings:
            self._apply(self._wanted_settings)
        self._stats.frames += 1
        if not self._skipper.is_paced(item.offset_s):
            return
        if self._arming.is_triggered or self._kinds or not self._skipper.skips(item):
            self._catch_up_and_look(item)
            if self._latest:
                self.watched.send(self._latest)
        elif self.watched:
            self._show(item)

    def finish(self, reason: str = "stopped") -> None:
        """Ends the open event or activity, if any."""
        if unseen := self._skipper.take_unseen():
            self._catch_up_and_look(unseen.pop(), unseen)
        self._end(reason)

    def relearn(self) -> None:
        """The learnt background no longer holds."""
        self._skipper.reset()
        if self._detector:
            self._detector.reset()

    def _end(self, reason: str) -> None:
        self._records.announce(self._machine.finish(reason))
        self._activity.close()
        self.progress.event = None

    def _apply(self, settings: Settings) -> None:
        self._settings = settings
        self._skipper.reconfigure(settings)
        self._machine.reconfigure(settings.events)
        self._activity.reconfigure(settings.recording)
        if self._detector:
            self._detector.reconfigure(settings)

    def _on_gap(self) -> None:
        self._arming.take_trigger()  # it must not fire when the camera returns
        if self.progress.state != "no_camera":
            self.finish("camera_lost")
            self.progress.state = "no_camera"
            self.relearn()

    def _catch_up_and_look(self, frame: Frame, unseen: list[Frame] | None = None) -> None:
        """The frames skipped while idle are analysed after all, unless this one is quiet too."""
        unseen = unseen or self._skipper.take_unseen()
        if unseen and self._look(frame, only_if_quiet=True):
            return
        for each in (*unseen, frame):
            self._look(each, is_newest=each is frame)

    def _look(self, frame: Frame, only_if_quiet: bool = False, is_newest: bool = True) -> bool:
        stages_s, began_s = self._stats.stages_s, time.monotonic()
        picture = frame.analysis()
        converted_s = time.monotonic()
        stages_s.convert += converted_s - began_s
        detector = self._detector
        if detector is None or detector.size != (picture.width, picture.height):
            if only_if_quiet:
                return False
            self._end("camera_lost")
            ready_kernels()
            detector = Detector(self._settings, picture.width, picture.height)
            self._detector = detector
        while self._kinds:
            track, kind = self._kinds.popleft()
            detector.note_kind(track, kind)
            self._machine.note_kind(track, kind)
        seen = detector.process(picture, frame.offset_s, frame.exposure, only_if_quiet)
        detected_s = time.monotonic()
        stages_s.detect += detected_s - converted_s
        if seen is None:
            return False
        self._decide(frame, picture, seen, is_newest)
        self._stats.frames_analysed += 1
        stages_s.publish += time.monotonic() - detected_s
        return True

    def _decide(self, frame: Frame, picture: Picture, seen: Observation, is_newest: bool) -> None:
        arming, machine, records = self._arming, self._machine, self._records
        if (armed_time := arming.latest) is not self._armed_time:
            self._armed_time = armed_time
            self._end("disarmed")  # it may have been disarmed and armed again between two looks
            machine.start_nothing_before(armed_time.from_s)
        is_armed = arming.covers(frame.offset_s)
        # A trigger that follows arming at once waits for the first frame of the armed time.
        if is_newest and (is_armed or not arming.armed) and (trigger := arming.take_trigger()):
            records.note_trigger(trigger.label)
            machine.trigger(trigger.duration_s)
        changes = machine.update(seen, armed=is_armed)
        undecided_from_s = machine.earliest_start_s(seen.offset_s, seen.stirring_from_s)
        analysis = Analysis(frame, picture, seen, records.event, self._background, undecided_from_s)
        if changes:
            records.announce(changes, analysis)
            analysis = replace(analysis, event=records.event)
        if event := machine.current:
            self._activity.hand_over()
            records.announce_progress(event)
        elif is_armed:
            self._activity.update(analysis, undecided_from_s)
        else:
            self._activity.close()
        self._skipper.plan(seen, in_event=event is not None)
        self.progress.event = records.event
        self.progress.state = (
            "motion" if event else "learning" if seen.result.learning else "watching"
        )
        self._latest = analysis
        self.analysed.send(analysis)

    def _show(self, frame: Frame) -> None:
        """Serves a viewer between two looks, with this frame's mask and the last one's tracks."""
        latest, detector, picture = self._latest, self._detector, frame.analysis()
        if latest and detector and detector.size == (picture.width, picture.height):
            result = detector.preview(picture, frame.offset_s, frame.exposure)
            seen = replace(latest.observation, offset_s=frame.offset_s, result=result)
            self.watched.send(replace(latest, frame=frame, picture=picture, observation=seen))

    def _background(self) -> Picture:
        assert self._latest is not None
        return replace(self._latest.picture, layout="yuyv", planes=(self.segmenter.centroids(0),))
