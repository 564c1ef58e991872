"""Names the files that are to be stored, and holds them, within bounds, for the storage thread."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, field

from msgspec.structs import replace

from stirwatch.model.clips import ActivityDraft, Salvage, Subject
from stirwatch.model.clock import rfc3339
from stirwatch.model.records import MotionEnd, MotionStart, Record, Segment, Snapshot
from stirwatch.model.stats import Stats
from stirwatch.settings.base import GB, MB
from stirwatch.settings.root import Settings
from stirwatch.storage.disk_work import DiskWork
from stirwatch.storage.jobs import ClipJob, ClipPlan, Job, SnapshotJob
from stirwatch.storage.layout import EventFiles, Footage, random_stem, video_path
from stirwatch.storage.retention import Writing

MAX_WAITING_CLIP_BYTES = 32 * MB  # of events; activity and segments may each have half as much
_MAX_WAITING_CLIPS = 32
_MAX_WAITING_SNAPSHOTS = 32
_SUBJECTS_REMEMBERED = 256


@dataclass(slots=True)
class _Named:
    """An event or an activity, and how many parts and snapshots it has had."""

    time: str
    stem: str = ""  # an activity's
    counts: Counter[str] = field(default_factory=Counter)

    def count(self, what: str) -> int:
        self.counts[what] += 1
        return self.counts[what]


class WaitingWork:
    """Safe on any thread. No call touches the disk."""

    def __init__(self, settings: Settings, disk: DiskWork, stats: Stats, salvage: Salvage) -> None:
        self.jobs: deque[Job] = deque()
        self.clips: list[ClipJob] = []  # those that are not closed; replaced, never changed
        self.wake = threading.Event()
        self._settings, self._disk, self._stats, self._salvage = settings, disk, stats, salvage
        self._lock = threading.RLock()
        self._named: dict[Hashable, _Named] = {}
        self._open_event: float = math.inf

    def reconfigure(self, settings: Settings) -> None:
        self._settings = settings

    def on_record(self, record: Record) -> None:
        with self._lock:
            if isinstance(record, MotionStart):
                self._open_event = record.event
                self._name(record.event, record.time)
            elif isinstance(record, MotionEnd) and record.event == self._open_event:
                self._open_event = math.inf

    def add_snapshot(self, draft: Snapshot, jpeg: bytes, png: bytes) -> None:
        with self._lock:
            if sum(isinstance(job, SnapshotJob) for job in self.jobs) >= _MAX_WAITING_SNAPSHOTS:
                self._stats.drop("snapshots")
                return
            named = self._name(draft.event)
            number = named.count(draft.moment)
            label = f"{draft.moment}{number if number > 1 else ''}"
            files = EventFiles(draft.event, named.time)
            record = replace(draft, path=files.snapshot(label), mask=files.mask(label))
            self.submit(SnapshotJob(self._disk.volume.root, record, jpeg, png))

    def add_clip(self, subject: Subject) -> ClipJob:
        with self._lock:
            disk = self._disk
            clip = ClipJob(disk.volume.root, self._plan(subject), self, disk.drafts, self._salvage)
            if self._is_turned_away(clip.footage):
                self._stats.drop("segments" if clip.footage == Footage.SEGMENT else "activity")
                clip.is_closed = True
            else:
                self.clips = [*self.clips, clip]
        return clip

    def add_without_video(self, draft: ActivityDraft) -> None:
        with self._lock:
            if draft.record not in self._named:
                self.add_clip(draft).cut_short()

    def takes(self, footage: Footage) -> bool:
        limit_bytes = max(MAX_WAITING_CLIP_BYTES, self._settings.recording.buffer_bytes or 0)
        clips = self._clips_of(footage)
        return (
            not self._disk.is_full
            and len(clips) <= _MAX_WAITING_CLIPS
            and sum(clip.waiting_bytes for clip in clips)
            < (limit_bytes if footage == Footage.EVENT else limit_bytes // 2)
        )

    @property
    def large_clip_bytes(self) -> int:
        retention = self._disk.retention
        return min(GB, (retention.allowance_bytes - retention.pinned_bytes) // 3)

    def submit(self, job: Job) -> None:
        if isinstance(job, ClipJob) and job.is_closed:
            return
        with self._lock:
            if job not in list(self.jobs)[1:]:  # the first may be running
                self.jobs.append(job)
        self.wake.set()

    def done(self, job: Job | None) -> None:
        with self._lock:
            if job:
                self.jobs.popleft()
            self.clips = [clip for clip in self.clips if not clip.is_closed]

    def writing(self) -> Writing:
        return Writing(
            partial_bytes=sum(clip.file.size_bytes for clip in self.clips),
            segment_bytes=sum(clip.file.size_bytes for clip in self._clips_of(Footage.SEGMENT)),
            busy_from=min(self.busy_events()),
        )

    def busy_events(self) -> set[float]:
        """Those that are open, or have files on their way. Infinity stands for none."""
        with self._lock:
            busy: list[Job] = [*self.jobs, *self.clips]
            return {self._open_event, *(job.event for job in busy if job.event is not None)}

    def _is_turned_away(self, footage: Footage) -> bool:
        """Never an event's clip: the recorder asks first, and says what is lost."""
        if footage == Footage.SEGMENT and time.monotonic() < self._disk.segments_wait_until_s:
            return True
        return footage != Footage.EVENT and len(self._clips_of(footage)) >= _MAX_WAITING_CLIPS

    def _clips_of(self, footage: Footage) -> list[ClipJob]:
        return [clip for clip in self.clips if clip.footage == footage]

    def _plan(self, subject: Subject) -> ClipPlan:
        if isinstance(subject, Segment):
            segment = replace(subject, time=subject.time or rfc3339(time.time()))
            return ClipPlan(segment, video_path("segments", random_stem(segment.time), 1))
        if isinstance(subject, int):
            named = self._name(subject)
            return ClipPlan(subject, EventFiles(subject, named.time).clip(named.count("part")))
        named = self._name(subject.record, subject.record.time)
        named.stem, part = named.stem or random_stem(named.time), named.count("part")
        draft = replace(subject.record, time=named.time, part=part)
        path = video_path("activity", named.stem, part)
        return ClipPlan(draft, path, subject.jpeg if part == 1 else None)

    def _name(self, key: Hashable, when: str = "") -> _Named:
        """The one that was used longest ago is forgotten."""
        named = self._named.pop(key, None) or _Named(when or rfc3339(time.time()))
        self._named[key] = named
        if len(self._named) > _SUBJECTS_REMEMBERED:
            del self._named[next(iter(self._named))]
        return named
