"""Keeps what the camera sends, and stores the spans that it is told to, on a thread of its own."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from stirwatch.model.arming import ArmedTime, Arming
from stirwatch.model.clips import ActivityDraft, ClipStore, Subject
from stirwatch.model.clock import Clock, rfc3339
from stirwatch.model.records import Segment
from stirwatch.model.spans import Doubt, Span
from stirwatch.model.stats import Stats
from stirwatch.model.video import Packet, Picture, Sound
from stirwatch.pictures.export import Exporter
from stirwatch.recording.clip_writer import ClipWriter
from stirwatch.recording.pre_roll import PreRoll
from stirwatch.recording.take import Take
from stirwatch.settings.root import Settings

SEGMENT_S = 60.0
_WORK_EVERY_S = 0.5  # after each sleep the caches are cold, so packets are cheaper by the handful
# Raw frames have room for this much hindsight at their full rate: the usual, or for a file all.
_USUAL_HINDSIGHT_S, _ALL_HINDSIGHT_S = 1.5, 6.0
_CATCH_UP_AT_EXIT_S = 5.0
_CONTINUOUS = -1  # its span's number


@dataclass(slots=True)
class _Job:
    span: Span
    take: Take
    armed: ArmedTime
    subject: Subject | None = None


class Recorder:
    """`work` is for one thread, which `run` provides. The rest is for any, and never waits."""

    def __init__(
        self,
        settings: Settings,
        store: ClipStore,
        clock: Clock,
        arming: Arming,
        stats: Stats,
        *,
        live: bool = True,
    ) -> None:
        """`live` is False for `scan`, whose overlay shows the position in the file."""
        self._settings, self._store, self._clock = settings, store, clock
        self._arming, self._stats, self._live = arming, stats, live
        self._pre_roll = PreRoll(settings, _USUAL_HINDSIGHT_S if live else _ALL_HINDSIGHT_S)
        self._lock = threading.Lock()  # for replacing `_jobs`, which may be read without it
        self._jobs: dict[int, _Job] = {}
        self._undecided_from_s = -math.inf
        self._wake = threading.Event()
        self._give_up_at_s = math.inf

    def reconfigure(self, settings: Settings) -> None:
        self._settings = settings
        self._pre_roll.reconfigure(settings)
        if not settings.recording.enabled:
            self._pre_roll.clear()
        self._wake.set()

    def add(self, item: Packet | Sound) -> None:
        recording, stream = self._settings.recording, item.stream
        if not recording.enabled or (stream.is_sub and stream.codec == "raw"):
            return
        if recording.continuous and self._arming.armed and self._give_up_at_s == math.inf:
            self._keep_recording(item.offset_s)
        taken_from_s = (
            min(job.take.position_s for job in jobs.values()) if (jobs := self._jobs) else math.inf
        )
        self._pre_roll.add(item, self._undecided_from_s - recording.pre_roll_s, taken_from_s)

    def end_stream(self, is_sub: bool) -> None:
        self._pre_roll.end_stream(is_sub)
        self._wake.set()

    def hold(self, undecided_from_s: float) -> None:
        """No span will begin before this time."""
        self._undecided_from_s = undecided_from_s

    def keep(self, span: Span) -> None:
        if job := self._jobs.get(span.number):
            job.span = span
        elif self._settings.recording.enabled and (span.is_open or span.owner is not None):
            # Offsets in records are rounded to the millisecond.
            self._begin(span, span.from_s - self._settings.recording.pre_roll_s - 0.001)

    def run(self) -> None:
        """Until `stop`, and then until every clip is finished."""
        while True:
            self._wake.clear()
            is_stopping = self._give_up_at_s < math.inf
            self.work()
            if is_stopping:
                return
            self._wake.wait(_WORK_EVERY_S if self._jobs else None)

    def stop(self, patience_s: float = _CATCH_UP_AT_EXIT_S) -> None:
        """No more will come. What is not encoded in that time is dropped, and counted."""
        for is_sub in False, True:
            self._pre_roll.end_stream(is_sub)
        self._give_up_at_s = time.monotonic() + patience_s
        self._wake.set()

    def work(self) -> None:
        """Stores all that can be stored now."""
        while sum(self._advance(*each) for each in self._jobs.items()):
            pass

    def _keep_recording(self, from_s: float) -> None:
        # Each armed time has a number of its own, since the last one's video may not be finished.
        armed = self._arming.latest
        if not any(
            number < 0 and job.armed is armed and job.span.is_open
            for number, job in self._jobs.items()
        ):
            number = min([*self._jobs, 0]) + _CONTINUOUS
            self._begin(Span(number, from_s, math.inf), from_s, SEGMENT_S)

    def _begin(self, span: Span, from_s: float, part_s: float = math.inf) -> None:
        armed = self._arming.latest
        writer = ClipWriter(self._store, partial(self._stats.drop, "clip_frames"), part_s)
        take = Take(self._pre_roll, writer, from_s, armed, self._paint)
        with self._lock:
            self._jobs = {span.number: _Job(span, take, armed), **self._jobs}
        self._wake.set()

    def _advance(self, number: int, job: _Job) -> bool:
        settings, is_stopping = self._settings, self._give_up_at_s < math.inf
        if (
            number < 0
            and job.span.is_open
            and not (
                settings.recording.continuous
                and settings.recording.enabled
                and job.armed.until_s == math.inf
            )
        ):
            job.span = replace(job.span, until_s=self._clock.now_s(), is_open=False)
        span, take = job.span, job.take
        subject_at = self._segment_at if number < 0 else self._subject_of(job, span)
        until_s = span.until_s + settings.recording.post_roll_s if subject_at else -math.inf
        is_open, is_late = span.is_open and not is_stopping, time.monotonic() > self._give_up_at_s
        has_more = not is_late and take.advance(settings, until_s, is_open)
        is_done = is_late or (
            not has_more and not is_open and (take.has_reached(until_s) or take.is_starved)
        )
        if is_done:
            take.finish()
        take.writer.store(subject_at, until_s)
        if is_done:
            left = take.frames_left(until_s) if is_late else 0
            if left:
                self._stats.drop("clip_frames", left)
            take.writer.finish(job.subject, left)
            with self._lock:
                self._jobs = {key: each for key, each in self._jobs.items() if key != number}
        elif take.is_starved and not has_more:
            take.writer.cut()
        return has_more

    def _subject_of(self, job: _Job, span: Span) -> Callable[[float], Subject] | None:
        if job.subject is None:
            job.subject = self._draft(span.owner) if isinstance(span.owner, Doubt) else span.owner
        subject = job.subject
        return None if subject is None else lambda _: subject

    def _draft(self, doubt: Doubt) -> ActivityDraft:
        exporter, record = Exporter.of(self._settings), doubt.record
        jpeg = exporter.jpeg(doubt.frame.full(), self._caption(exporter, doubt.frame.offset_s))
        return ActivityDraft(
            replace(record, time=rfc3339(self._clock.unix_s(record.offset_s))), jpeg
        )

    def _segment_at(self, offset_s: float) -> Subject:
        return Segment(offset_s=offset_s, time=rfc3339(self._clock.unix_s(offset_s)))

    def _paint(self, canvas: Picture, offset_s: float) -> None:
        # The newest privacy zones apply, even to frames from before a reload.
        exporter = Exporter.of(self._settings)
        exporter.paint(canvas, self._caption(exporter, offset_s))

    def _caption(self, exporter: Exporter, offset_s: float) -> str:
        caption = exporter.caption(self._clock.unix_s(offset_s))
        return (
            time.strftime("%H:%M:%S", time.gmtime(offset_s))
            if caption and not self._live
            else caption
        )
