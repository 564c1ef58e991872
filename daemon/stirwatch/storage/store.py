"""Storage as the daemon sees it: calls that only enqueue, and the threads behind them."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from stirwatch.model.archive import GrowingClip, Usage
from stirwatch.model.bus import Bus
from stirwatch.model.clips import ActivityDraft, ClipOutput, Salvage, Subject
from stirwatch.model.errors import StirwatchError
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.problems import Problems
from stirwatch.model.records import ClipFailed, Record, Snapshot
from stirwatch.model.stats import Stats
from stirwatch.settings.root import Settings
from stirwatch.storage.browsing import Browser
from stirwatch.storage.catalogue.database import DamagedCatalogueError
from stirwatch.storage.changes import Changes
from stirwatch.storage.disk_work import DiskWork
from stirwatch.storage.downtime import DowntimeNotice
from stirwatch.storage.keeping import Keeping
from stirwatch.storage.layout import Footage
from stirwatch.storage.monitor import StorageMonitor
from stirwatch.storage.waiting import WaitingWork

log = logging.getLogger(__name__)

_LOOK_EVERY_S = 5.0
_RETRY_AFTER_S = 0.5
_RECOVERY_AT_START_S = 1.0
_FLUSH_AT_EXIT_S = 8.0


class Store(Browser):
    """An `Archive`, the `Originals` and a `ClipStore`."""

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
        self._max_bytes = settings.storage.max_size_bytes
        self._bus, self._stats, self._lifetime = bus, stats, lifetime
        self._disk = disk = DiskWork(settings, bus, stats, salvage)
        self._waiting = WaitingWork(settings, disk, stats, salvage)
        self._jobs, self._wake = self._waiting.jobs, self._waiting.wake
        self._keeping = Keeping(disk.catalogue, disk.retention, self._is_recording)
        self._monitor = StorageMonitor(
            disk, bus, problems, settings.socket.path.with_suffix(".seq")
        )
        self.removing = disk.retention.deletion.removing
        self._changes = Changes(self._wake.set)
        self._downtime: DowntimeNotice | None = None
        self._first_turn_taken = threading.Event()
        self._closing = False
        self._threads: list[threading.Thread] = []

    def reconfigure(self, settings: Settings) -> None:
        self._waiting.reconfigure(settings)
        self._disk.reconfigure(settings)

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

    def announce_downtime(self, armed: bool) -> None:
        if record := self._disk.downtime:
            self._downtime = DowntimeNotice(replace(record, armed=armed), self._bus.publish)

    def close(self) -> None:
        """Finish what waits, unless the disk is failing or stuck."""
        self._bus.deliver()
        self._closing = True
        self._wake.set()
        worker, monitor = self._threads
        while worker.is_alive() and self._monitor.stuck_s() < _FLUSH_AT_EXIT_S:
            worker.join(0.1)
        lost = {clip.event for clip in self._waiting.clips if not clip.is_closed}
        for event in sorted(filter(None, lost)):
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

    @property
    def is_settled(self) -> bool:
        """Everything so far is on the disk and in the catalogue."""
        disk = self._disk
        is_current = disk.catalogue.seq >= disk.log.last_seq and not disk.log.behind_s()
        return disk.is_recovered and not self._jobs and is_current

    def lines_from(self, seq: int) -> Iterator[bytes]:
        return self._disk.log.lines_from(seq)

    def usage(self) -> Usage:
        retention, catalogue = self._disk.retention, self._disk.catalogue
        sizes = retention.used_bytes, self._max_bytes, retention.free_bytes, catalogue.kept_bytes
        return Usage(catalogue.events, *sizes)

    def load_state(self, name: str) -> bytes | None:
        return self._disk.states.values.get(name)

    def save_state(self, name: str, value: bytes) -> None:
        self._disk.states.values[name] = value
        self._wake.set()

    def keep(self, event: int, kept: bool, by: str) -> None:
        self._changes.ask(lambda: self._keeping.keep(event, kept, by))

    def delete(self, event: int, by: str) -> None:
        self._changes.ask(lambda: self._keeping.delete(event, by))

    def growing_clips(self) -> list[GrowingClip]:
        return list(filter(None, (clip.growing() for clip in self._waiting.clips)))

    def read_growing(self, path: str, from_byte: int, max_bytes: int) -> bytes | None:
        clip = next((clip for clip in self._waiting.clips if clip.path == path), None)
        return clip.read_growing(from_byte, max_bytes) if clip else None

    def save_snapshot(self, draft: Snapshot, jpeg: bytes, png: bytes) -> None:
        """The record is completed and published once both files are durable."""
        self._waiting.add_snapshot(draft, jpeg, png)

    @property
    def takes_clips(self) -> bool:
        return self._waiting.takes(Footage.EVENT)

    def open_clip(self, subject: Subject) -> ClipOutput:
        return self._waiting.add_clip(subject)

    def clip_failed(self, subject: Subject, reason: str) -> None:
        if isinstance(subject, int):
            self._bus.post(ClipFailed(event=subject, reason=reason))
            self._monitor.news.set()
        elif isinstance(subject, ActivityDraft):
            self._waiting.add_without_video(subject)
        else:
            self._stats.drop("segments")

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with super()._reading() as db:
                yield db
        except DamagedCatalogueError as error:
            if self._disk.is_recovered:  # before that, the storage thread finds it by itself
                self._disk.distrust_catalogue(error)
                self._wake.set()
            raise

    def _is_recording(self, event: int) -> bool:
        return event in self._waiting.busy_events()

    def _on_record(self, record: Record) -> None:
        self._waiting.on_record(record)
        self._disk.log.append(record.seq, record.line())
        self._wake.set()
        self._monitor.news.set()

    def _take_turn(self) -> bool:
        """One job, or just a look at the disk. True if there is more to do at once."""
        job = self._jobs[0] if self._jobs else None
        self._disk.turn(job, self._waiting.writing)
        self._waiting.done(job)
        self._changes.make_all(self._disk.make_change)
        if self._downtime:
            self._downtime.follow_the_clock()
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
