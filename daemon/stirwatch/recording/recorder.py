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


@dataclass(slots=True, eq=False)
class _Job:
    span: Span
    take: Take
    armed: ArmedTime
    is_continuous: bool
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
        self._jobs: tuple[_Job, ...] = ()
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
        jobs = self._jobs
        taken_from_s = min(job.take.position_s for job in jobs) if jobs else math.inf
        self._pre_roll.add(item, self._undecided_from_s - recording.pre_roll_s, taken_from_s)

    def end_stream(self, is_sub: bool) -> None:
        self._pre_roll.end_stream(is_sub)
        self._wake.set()

    def hold(self, undecided_from_s: float) -> None:
        """No span will begin before this time."""
        self._undecided_from_s = undecided_from_s

    def keep(self, span: Span) -> None:
        for job in self._jobs:
            if job.span.number == span.number and not job.is_continuous:
                job.span = span
                return
        recording = self._settings.recording
        if recording.enabled and (span.is_open or span.owner is not None):
            with self._lock:  # offsets in records are rounded to the millisecond
                self._begin(span, span.from_s - recording.pre_roll_s - 0.001, is_continuous=False)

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
        while sum(map(self._advance, self._jobs)):
            pass

    def _keep_recording(self, from_s: float) -> None:
        with self._lock:
            open_jobs = (job for job in self._jobs if job.is_continuous and job.span.is_open)
            if all(job.armed is not self._arming.latest for job in open_jobs):
                self._begin(Span(0, from_s, math.inf), from_s, is_continuous=True)

    def _begin(self, span: Span, from_s: float, *, is_continuous: bool) -> None:
        armed, count_drops = self._arming.latest, partial(self._stats.drop, "clip_frames")
        writer = ClipWriter(self._store, count_drops, SEGMENT_S if is_continuous else math.inf)
        take = Take(self._pre_roll, writer, from_s, armed, self._paint)
        self._jobs = _Job(span, take, armed, is_continuous), *self._jobs
        self._wake.set()

    def _advance(self, job: _Job) -> bool:
        """One turn. True if there is more to do at once."""
        settings, take = self._settings, job.take
        if job.is_continuous:
            self._close_if_unwanted(job)
        span = job.span
        subject_at = self._segment_at if job.is_continuous else self._subject_of(job, span)
        until_s = span.until_s + settings.recording.post_roll_s if subject_at else -math.inf
        is_open = span.is_open and self._give_up_at_s == math.inf
        is_late = time.monotonic() > self._give_up_at_s
        has_more = not is_late and take.advance(settings, until_s, is_open)
        is_starved = take.is_starved and not has_more
        if is_late or (not is_open and (take.has_reached(until_s) or is_starved)):
            take.finish()
            take.writer.store(subject_at, until_s)
            take.writer.finish(job.subject, take.frames_left(until_s) if is_late else 0)
            with self._lock:
                self._jobs = tuple(each for each in self._jobs if each is not job)
            return False
        take.writer.store(subject_at, until_s)
        if is_starved:
            take.writer.cut()
        return has_more

    def _close_if_unwanted(self, job: _Job) -> None:
        recording = self._settings.recording
        is_wanted = recording.continuous and recording.enabled and job.armed.until_s == math.inf
        if job.span.is_open and not is_wanted:
            job.span = replace(job.span, until_s=self._clock.now_s(), is_open=False)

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
        if caption and not self._live:
            return time.strftime("%H:%M:%S", time.gmtime(offset_s))
        return caption
