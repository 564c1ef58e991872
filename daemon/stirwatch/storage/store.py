"""Storage as the daemon sees it: calls that only enqueue, and the threads behind them."""

import logging
import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator

from stirwatch.model.archive import Usage
from stirwatch.model.bus import Bus
from stirwatch.model.clips import ClipOutput, Salvage
from stirwatch.model.clock import rfc3339
from stirwatch.model.errors import StirwatchError
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.problems import Problems
from stirwatch.model.records import ClipFailed, MotionEnd, MotionStart, Record
from stirwatch.model.stats import Stats
from stirwatch.settings.base import GB, MB
from stirwatch.settings.root import Settings
from stirwatch.storage.browsing import Browser
from stirwatch.storage.disk_work import DiskWork
from stirwatch.storage.jobs import ClipJob, Job, SnapshotJob
from stirwatch.storage.layout import EventFiles, Moment
from stirwatch.storage.monitor import StorageMonitor

log = logging.getLogger(__name__)

MAX_WAITING_CLIP_BYTES = 32 * MB
_MAX_WAITING_CLIPS = 32
_MAX_WAITING_SNAPSHOTS = 8
_EVENTS_REMEMBERED = 256
_LOOK_EVERY_S = 5.0
_RETRY_AFTER_S = 0.5
_RECOVERY_AT_START_S = 1.0
_FLUSH_AT_EXIT_S = 8.0


class Store(Browser):
    """An `Archive` and a `ClipStore`."""

    def __init__(
        self,
        settings: Settings,
        bus: Bus,
        problems: Problems,
        stats: Stats,
        lifetime: Lifetime,
        salvage: Salvage,
    ) -> None:
        super().__init__(settings.storage.dir)
        self._settings, self._bus, self._stats = settings, bus, stats
        self._lifetime, self._salvage = lifetime, salvage
        self._disk = DiskWork(settings, bus, stats, salvage)
        self._monitor = StorageMonitor(
            self._disk, bus, problems, settings.socket.path.with_suffix(".seq")
        )
        self._lock = threading.RLock()  # guards the four below; never held across a write
        self._jobs: deque[Job] = deque()
        self._clips: list[ClipJob] = []
        self._files: dict[int, EventFiles] = {}
        self._parts: Counter[int] = Counter()
        self._open_event: float = math.inf
        self._wake, self._first_turn_taken = threading.Event(), threading.Event()
        self._closing = False
        self._threads: list[threading.Thread] = []

    def reconfigure(self, settings: Settings) -> None:
        self._settings = settings

    def open(self) -> None:
        try:
            self._disk.open(self._monitor.note.seq)
        except OSError as error:
            self._disk.volume.release()
            raise StirwatchError(f"storage.dir {self.root}: {error.strerror}") from error
        self._unsubscribe = self._bus.subscribe(self._on_record, first=True)

    def start(self) -> None:
        start = self._lifetime.start_vital
        self._threads = [
            start("storage", self._work),
            start("storage monitor", self._monitor.watch),
        ]
        start("event log", self._disk.log.write_forever)
        self._first_turn_taken.wait(_RECOVERY_AT_START_S)

    def close(self) -> None:
        """Finish what waits, unless the disk is failing or stuck."""
        self._bus.deliver()
        self._closing = True
        self._wake.set()
        worker, monitor = self._threads
        while worker.is_alive() and self._monitor.stuck_s() < _FLUSH_AT_EXIT_S:
            worker.join(0.1)
        for event in sorted({clip.event for clip in self._clips if not clip.is_closed}):
            self.clip_failed(event, "the daemon stopped while storage was failing")
        self._bus.deliver()
        self._monitor.stop()
        monitor.join(1.0)
        self._unsubscribe()
        self._disk.log.close()
        if self._jobs or self._disk.log.behind_s():
            log.warning("storage is failing: the last records or files were not stored")
        if not worker.is_alive():
            self._disk.volume.release()

    def lines_from(self, seq: int) -> Iterator[bytes]:
        return self._disk.log.lines_from(seq)

    def usage(self) -> Usage:
        retention, max_bytes = self._disk.retention, self._settings.storage.max_size_bytes
        events = self._disk.catalogue.events
        return Usage(events, retention.used_bytes, max_bytes, retention.free_bytes)

    def load_state(self, name: str) -> bytes | None:
        return self._disk.states.get(name)

    def save_state(self, name: str, value: bytes) -> None:
        self._disk.states[name] = value
        self._wake.set()

    def save_snapshot(
        self, event: int, moment: Moment, offset_s: float, render: Callable[[], tuple[bytes, bytes]]
    ) -> None:
        """`render` gives the JPEG and the PNG, and is called on the storage thread."""
        with self._lock:
            if sum(isinstance(job, SnapshotJob) for job in self._jobs) < _MAX_WAITING_SNAPSHOTS:
                self.submit(SnapshotJob(self.root, self._files_of(event), moment, offset_s, render))
            else:
                self._stats.drop("snapshots")

    @property
    def takes_clips(self) -> bool:
        limit_bytes = max(MAX_WAITING_CLIP_BYTES, self._settings.recording.buffer_bytes or 0)
        clips = self._clips
        return (
            not self._disk.is_full
            and len(clips) <= _MAX_WAITING_CLIPS
            and sum(clip.waiting_bytes for clip in clips) < limit_bytes
        )

    @property
    def large_clip_bytes(self) -> int:
        return min(GB, self._disk.retention.allowance_bytes // 3)

    def open_clip(self, event: int) -> ClipOutput:
        with self._lock:
            self._parts[event] += 1
            path = self._files_of(event).clip(self._parts[event])
            clip = ClipJob(self.root, event, path, self, self._salvage)
            self._clips = [*self._clips, clip]
        return clip

    def clip_failed(self, event: int, reason: str) -> None:
        self._bus.post(ClipFailed(event=event, reason=reason))
        self._monitor.news.set()

    def submit(self, job: Job) -> None:
        with self._lock:
            if job not in list(self._jobs)[1:]:  # the first may be running
                self._jobs.append(job)
        self._wake.set()

    def _on_record(self, record: Record) -> None:
        if isinstance(record, MotionStart):
            with self._lock:
                self._open_event = record.event
                self._files[record.event] = EventFiles(record.event, record.time)
                if len(self._files) > _EVENTS_REMEMBERED:
                    oldest = next(iter(self._files))
                    del self._files[oldest], self._parts[oldest]
        elif isinstance(record, MotionEnd) and record.event == self._open_event:
            self._open_event = math.inf
        self._disk.log.append(record.seq, record.line())
        self._wake.set()
        self._monitor.news.set()

    def _files_of(self, event: int) -> EventFiles:
        return self._files.get(event) or EventFiles(event, rfc3339(time.time()))

    def _busy_from(self) -> float:
        with self._lock:
            busy: list[Job] = [*self._jobs, *self._clips]
            return min([self._open_event, *(job.event for job in busy)])

    def _take_turn(self) -> bool:
        """One job, or just a look at the disk. True if there is more to do at once."""
        job = self._jobs[0] if self._jobs else None
        partial_bytes = sum(clip.file.size_bytes for clip in self._clips)
        self._disk.turn(job, partial_bytes, self._busy_from)
        with self._lock:
            if job:
                self._jobs.popleft()
            self._clips = [clip for clip in self._clips if not clip.is_closed]
            return bool(self._jobs) or self._disk.retention.is_behind

    def _work(self) -> None:
        while True:
            closing = self._closing
            self._wake.clear()
            try:
                is_busy = self._take_turn()
                if closing and not self._jobs:
                    self._disk.close()
                    return
            except OSError as error:
                self._monitor.failed(error)
                self._first_turn_taken.set()
                if closing:
                    return
                time.sleep(_RETRY_AFTER_S)
                continue
            self._monitor.failed(None)
            self._first_turn_taken.set()
            if not is_busy:
                self._wake.wait(_LOOK_EVERY_S)
