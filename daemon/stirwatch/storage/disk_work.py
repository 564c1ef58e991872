"""The storage thread's work, one turn at a time. Everything that can block is in here."""

import errno
import time
from collections.abc import Callable

import msgspec

from stirwatch.model.bus import Bus
from stirwatch.model.clips import Salvage
from stirwatch.model.records import Downtime, Segment
from stirwatch.model.stats import Stats
from stirwatch.settings.base import KB, MB
from stirwatch.settings.root import Settings
from stirwatch.storage import clock
from stirwatch.storage.catalogue.catalogue import Catalogue
from stirwatch.storage.catalogue.database import DamagedCatalogueError
from stirwatch.storage.changes import Change
from stirwatch.storage.downtime import downtime_after
from stirwatch.storage.drafts import Drafts
from stirwatch.storage.event_log import EventLog
from stirwatch.storage.jobs import Job
from stirwatch.storage.keeping import KEPT_STATE, decode_stems
from stirwatch.storage.layout import Footage
from stirwatch.storage.numbering import STORAGE_FORMAT, Run
from stirwatch.storage.recovery import Recovery
from stirwatch.storage.retention import Retention, Writing
from stirwatch.storage.states import States
from stirwatch.storage.stocktaking import highest_event, take_stock
from stirwatch.storage.volume import Volume, unless_full

_RESERVE_BYTES = 64 * KB  # for the next records, and the catalogue's journal
_SEGMENTS_WAIT_S = 60.0  # or scraps of video would be written and deleted without end
_RUN = "run"


class DiskWork:
    def __init__(self, all_settings: Settings, bus: Bus, stats: Stats, salvage: Salvage) -> None:
        self._settings = settings = all_settings.storage
        self._expects_clips = all_settings.recording.enabled
        self.volume, self.drafts = Volume(settings.dir), Drafts(settings.dir)
        self.states = States(self.volume)
        self.log = EventLog(self.volume, min(MB, settings.max_size_bytes // 32), stats.drop)
        self.catalogue = Catalogue(
            settings.dir,
            self._trusted_now,
            self._beat,
            lambda: decode_stems(self.states.values.get(KEPT_STATE)),
        )
        self.retention = Retention(
            settings, self.volume, self.catalogue, self.log, self._trusted_now, self._beat
        )
        self.downtime: Downtime | None = None  # None on the first start
        self.is_full = self.refuses_segments = False
        self.segments_wait_until_s = 0.0
        self.obstacle = ""  # to deleting old footage
        self.adopted_files = self.adopted_bytes = 0
        self.progressed_s = time.monotonic()
        self._bus, self._stats = bus, stats
        self._recovery = Recovery(settings.dir, self.catalogue, self.drafts, salvage, bus.publish)
        self._first_seq = 0
        self._damage: OSError | None = None
        self._is_surveyed = self.is_recovered = False

    def reconfigure(self, all_settings: Settings) -> None:
        self.refuses_segments &= all_settings.recording.continuous

    def open(self, noted_seq: int) -> None:
        """Lock the folder and set the bus's numbering. A full disk is left to the turns."""
        root = self.volume.root
        self.volume.attach()
        self.states.load()
        last_run = Run.decode(self.states.values.get(_RUN))
        if last_run.format > STORAGE_FORMAT:
            raise OSError(errno.EINVAL, "a later release of Stirwatch has changed its format")
        if _RUN in self.states.values:
            self.downtime = downtime_after(last_run, root)
        with unless_full():
            self.volume.check()
            self.log.find_tail()
        try:
            self.catalogue.open()
            last_seq = self.catalogue.seq
        except OSError:
            last_seq = highest_event(root)  # the log may be lost too
        run = last_run.following(max(self.log.last_seq, last_seq), noted_seq)
        self._bus.number_from(run.first_seq)
        self._first_seq, self.states.values[_RUN] = run.first_seq, run.encode()
        with unless_full():
            self.states.save()

    def turn(self, job: Job | None, writing: Callable[[], Writing]) -> None:
        """Raises OSError if the job is still to do. With no job and no news, writes nothing."""
        self._beat()
        try:
            has_room = self._prepare(job, writing)
        except DamagedCatalogueError as error:
            self.distrust_catalogue(error)
            has_room = self._prepare(job, writing)
        if job and (record := job.run(has_room)):
            if isinstance(record, Segment) and not record.interrupted:
                self.refuses_segments = False
            self._bus.publish(record)
        elif job and not has_room and job.event is not None and job.need_bytes():
            self._stats.drop("snapshots")  # a clip would have had a record

    def make_change(self, change: Change) -> None:
        """One that the owner asked for. It is durable when this returns."""
        self._settle()
        if record := change():
            self._bus.publish(record)
            self._settle()
            self._copy_kept()

    def distrust_catalogue(self, why: OSError) -> None:
        """From any thread. The next turn makes it again."""
        self._damage = why

    def close(self) -> None:
        """Note a clean stop, once the log is durable."""
        self._settle()
        self.states.values[_RUN] = Run(first_seq=self._bus.next_seq).encode()
        self.states.save()

    def _prepare(self, job: Job | None, writing: Callable[[], Writing]) -> bool:
        """True if there is room for the job."""
        if self.volume.check():
            self._is_surveyed = False
            self.states.forget_what_is_saved()
        if why := self._damage:
            self._is_surveyed = False
            try:
                self.catalogue.start_again(why)
            except PermissionError:
                self.states.begin_afresh()
                self.catalogue.start_again(why)
            self._damage = None
        was_ready = self._is_surveyed and self.is_recovered
        if not self._is_surveyed:
            self._survey()
        try:
            self._settle()
            self.states.save()
            if not was_ready or self.catalogue.is_new:
                self._recover()
        finally:  # a disk too full for the log is freed all the same
            has_room = self._make_room(job, writing())
        self.retention.expire(writing().busy_from)
        if was_ready and not job:
            self.catalogue.check_once()
        self.obstacle = self.retention.obstacle()
        return has_room

    def _make_room(self, job: Job | None, writing: Writing) -> bool:
        need_bytes = _RESERVE_BYTES + (job.need_bytes() if job else 0)
        if job and job.footage == Footage.SEGMENT and job.need_bytes():
            need_bytes += _RESERVE_BYTES  # so that its record pushes nothing out either
            has_room = self.retention.make_room(need_bytes, job.footage, writing)
            if not has_room:
                self.refuses_segments = True
                self.segments_wait_until_s = time.monotonic() + _SEGMENTS_WAIT_S
            return has_room
        self.is_full = not self.retention.make_room(need_bytes, Footage.EVENT, writing)
        return not self.is_full

    def _survey(self) -> None:
        self.log.find_tail()
        self.catalogue.open()
        # Another disk may have been mounted, with a longer history.
        self._bus.number_from(max(self.log.last_seq, self.catalogue.seq) + 1)
        self.retention.finish_deletions()
        self._is_surveyed = True

    def _recover(self) -> None:
        strays = take_stock(self.volume.root, self.catalogue, self._beat)
        if not self.is_recovered:
            if strays:  # they may only seem so
                self.catalogue.check_once()
            self._recovery.announce_files(strays)
            self._settle()
            self._recovery.close_events(self._first_seq, self._expects_clips)
            self._settle()
            strays = strays and take_stock(self.volume.root, self.catalogue, self._beat)
        sizes = self.catalogue.adopt(strays)
        self.adopted_files += len(sizes)
        self.adopted_bytes += sum(sizes)
        self._copy_kept()
        self.is_recovered = True

    def _settle(self) -> None:
        """So no file is ever made before its event's motion_start is durable."""
        self.catalogue.catch_up(self.log.sync())
        self.drafts.sweep()

    def _copy_kept(self) -> None:
        if (stems := self.catalogue.kept_stems()) or KEPT_STATE in self.states.values:
            self.states.values[KEPT_STATE] = msgspec.json.encode(stems)
            self.states.save()

    def _beat(self) -> None:
        self.progressed_s = time.monotonic()

    def _trusted_now(self) -> float | None:
        matters = self._settings.max_age_s is not None
        return time.time() if clock.is_synchronised(ask_systemd=matters) else None
