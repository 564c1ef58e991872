"""The storage thread's work, one turn at a time. Everything that can block is in here."""

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from stirwatch.model.bus import Bus
from stirwatch.model.clips import Salvage
from stirwatch.model.stats import Stats
from stirwatch.settings.base import KB, MB
from stirwatch.settings.root import Settings
from stirwatch.storage import clock, durable
from stirwatch.storage.catalogue import Catalogue
from stirwatch.storage.database import DamagedCatalogueError
from stirwatch.storage.event_log import EventLog
from stirwatch.storage.jobs import Job
from stirwatch.storage.layout import STATE
from stirwatch.storage.numbering import STORAGE_FORMAT, Run
from stirwatch.storage.recovery import Recovery
from stirwatch.storage.retention import Retention
from stirwatch.storage.volume import Volume

_RESERVE_BYTES = 64 * KB  # for the next records, and the catalogue's journal
_RUN = "run"


@contextmanager
def _unless_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise


class DiskWork:
    def __init__(self, all_settings: Settings, bus: Bus, stats: Stats, salvage: Salvage) -> None:
        self._settings = settings = all_settings.storage
        self._expects_clips = all_settings.recording.enabled
        self.volume = Volume(settings.dir)
        self.log = EventLog(
            self.volume,
            segment_bytes=min(MB, settings.max_size_bytes // 32),
            count_drop=lambda: stats.drop("log_records"),
        )
        self.catalogue = Catalogue(settings.dir, self._trusted_now)
        self.retention = Retention(
            self.volume, self.catalogue, self.log, lambda: settings, self._trusted_now
        )
        self.states: dict[str, bytes] = {}
        self.is_full = False
        self.progressed_s = time.monotonic()
        self._bus, self._salvage = bus, salvage
        self._saved_states: dict[str, bytes] = {}
        self._recovery: Recovery | None = None
        self._is_surveyed = False

    def open(self, noted_seq: int) -> None:
        """Lock the folder and set the bus's numbering. A full disk is left to the turns."""
        root = self.volume.root
        self.volume.attach()
        self.states = {file.stem: file.read_bytes() for file in (root / STATE).glob("*.state")}
        last_run = Run.decode(self.states.get(_RUN))
        if last_run.format > STORAGE_FORMAT:
            raise OSError(errno.EINVAL, "a later release of Stirwatch has changed its format")
        with _unless_full():
            self.volume.check()
            self.log.find_tail()
        self._saved_states = self.states.copy()
        with suppress(OSError):
            self.catalogue.read_totals()
        run = last_run.following(max(self.log.last_seq, self.catalogue.seq), noted_seq)
        self._bus.number_from(run.first_seq)
        self.states[_RUN] = msgspec.json.encode(run)
        with _unless_full():
            self._save_states()
        publish, expects_clips = self._bus.publish, self._expects_clips
        self._recovery = Recovery(
            root, self.catalogue, run.first_seq, self._salvage, publish, expects_clips
        )

    def turn(self, job: Job | None, partial_bytes: int, busy_from: Callable[[], float]) -> None:
        """Raises OSError if the job is still to do. With no job and no news, writes nothing."""
        self._beat()
        try:
            if self.volume.check():
                self._is_surveyed, self._saved_states = False, {}
            if not self._is_surveyed:
                self._survey()
            need_bytes = _RESERVE_BYTES + (job.need_bytes() if job else 0)
            try:
                self._settle()
            finally:  # a disk too full for the log is freed all the same
                self.is_full = not self.retention.make_room(need_bytes, partial_bytes, busy_from())
            self._save_states()
            if self._recovery:
                self._recovery.run()
                self._recovery = None
                self._settle()
            self.retention.expire(busy_from())
        except DamagedCatalogueError as error:
            self._is_surveyed = False
            self.catalogue.start_again(error)
            return self.turn(job, partial_bytes, busy_from)
        if job and (record := job.run(has_room=not self.is_full)):
            self._bus.publish(record)

    def close(self) -> None:
        """Note a clean stop, once the log is durable."""
        self._settle()
        self.states[_RUN] = msgspec.json.encode(Run(first_seq=self._bus.next_seq))
        self._save_states()

    def _survey(self) -> None:
        self.log.find_tail()
        self.catalogue.read_totals()
        # Another disk may have been mounted, with a longer history.
        self._bus.number_from(max(self.log.last_seq, self.catalogue.seq) + 1)
        self.retention.finish_deletions()
        self._is_surveyed = True

    def _settle(self) -> None:
        """So no file is ever made before its event's motion_start is durable."""
        self.catalogue.catch_up(self.log.sync(), self._beat)

    def _save_states(self) -> None:
        for name, value in self.states.copy().items():
            if value != self._saved_states.get(name):
                durable.write_atomically(self.volume.root / STATE / f"{name}.state", value)
                self._saved_states[name] = value

    def _beat(self) -> None:
        self.progressed_s = time.monotonic()

    def _trusted_now(self) -> float | None:
        matters = self._settings.max_age_s is not None
        return time.time() if clock.is_synchronised(ask_systemd=matters) else None
