"""The backup as the daemon sees it: calls that only enqueue, and its status and health."""

import threading
import time
from datetime import timedelta

from stirwatch.model.archive import Originals, Removal
from stirwatch.model.bus import Bus
from stirwatch.model.problems import Problems
from stirwatch.model.records import BackupMissed, MotionStart, Record
from stirwatch.model.stats import Stats
from stirwatch.model.status import BackupStatus
from stirwatch.outputs.backup.backlog import Backlog, Kind, Waiting
from stirwatch.outputs.backup.destination import Destination
from stirwatch.outputs.backup.early import EarlyVideo
from stirwatch.outputs.backup.folder import Folder
from stirwatch.outputs.backup.lane import Cargo, Lane
from stirwatch.outputs.backup.ledger import Ledger
from stirwatch.outputs.backup.rclone import Remote
from stirwatch.outputs.backup.stored import StoredFiles
from stirwatch.settings.base import MINUTE_S
from stirwatch.settings.root import Settings

PICTURES_LATE_S, VIDEO_LATE_S = 30.0, 15 * MINUTE_S
_FINISH_AT_EXIT_S = 5.0
_PATHS_A_RECORD = 100

_PICTURES = [Kind("snapshot")]
_CLIPS = [Kind("clip")]
_ACTIVITY = [Kind("activity", "snapshot", "activity"), Kind("activity", "path", "activity")]
_CONTINUOUS = [Kind("segment", "path", "continuous")]


class Backup:
    """Make it once storage is open, and before storage starts to publish or remove anything."""

    def __init__(
        self, settings: Settings, originals: Originals, bus: Bus, problems: Problems, stats: Stats
    ) -> None:
        self._bus, self._problems, self._stats = bus, problems, stats
        self._judging = threading.Lock()  # so that an older view never has the last word
        backup, to = settings.backup, str(settings.backup.to)
        self._video = _CLIPS + _ACTIVITY * backup.activity + _CONTINUOUS * backup.continuous
        self._ledger = ledger = Ledger(originals, to, bus.next_seq)
        self._backlog = backlog = Backlog(_PICTURES + self._video, ledger)
        backlog.read_log(originals, bus.next_seq)
        self._destination: Destination = (
            Folder(backup.folder, ledger) if backup.folder else Remote(to)
        )
        self._early = EarlyVideo(settings.camera, originals)
        cargoes: dict[str, Cargo] = {
            "pictures": StoredFiles(_PICTURES, backlog, originals.root, self._on_gone),
            "video": StoredFiles(self._video, backlog, originals.root, self._on_gone),
        }
        if backup.early_video:
            cargoes["early"] = self._early
        self._lanes = {
            name: Lane(name, cargo, self._destination, ledger.token, self.check_health)
            for name, cargo in cargoes.items()
        }
        bus.subscribe(self._on_record)
        originals.removing.subscribe(self._on_removal)

    def start(self) -> None:
        for lane in self._lanes.values():
            lane.start()

    def close(self) -> None:
        """Gives what waits a few seconds. The rest goes after the next start."""
        deadline_s = time.monotonic() + _FINISH_AT_EXIT_S
        for lane in self._lanes.values():
            lane.close()
        for lane in self._lanes.values():
            lane.join(deadline_s - time.monotonic())
        self._destination.abort()

    def status(self) -> BackupStatus:
        files, age_s = self._backlog.measure(_PICTURES + self._video)
        return BackupStatus(files, round(age_s, 1))

    def check_health(self) -> None:
        """Call it every few seconds too: a lane that hangs in a share says nothing."""
        with self._judging:
            self._judge()

    def _judge(self) -> None:
        cause = next(filter(None, (lane.failure for lane in self._lanes.values())), None)
        # Once raised, the problem stands until the backlog is nearly gone.
        video_late_s = PICTURES_LATE_S if "backup" in self._problems.standing() else VIDEO_LATE_S
        status = self.status()
        if status.age_s > video_late_s or self._backlog.measure(_PICTURES)[1] > PICTURES_LATE_S:
            cause = cause or "the copies are behind"
        if not cause:
            self._problems.clear("backup", "the copies are up to date")
        elif status.files:
            waiting = f"{status.files}, the oldest for {timedelta(seconds=round(status.age_s))}"
            self._problems.report("backup", f"{cause}; files waiting: {waiting}")
        else:
            self._problems.report("backup", f"{cause}; no file is waiting")

    def _on_record(self, record: Record) -> None:
        self._early.on_record(record)
        if isinstance(record, MotionStart) and "early" in self._lanes:
            self._lanes["early"].wake()
        for kind in self._backlog.add(record):
            self._lanes["pictures" if kind in _PICTURES else "video"].wake()

    def _on_removal(self, removal: Removal) -> None:
        if lost := self._backlog.give_up(file.path for file in removal.files):
            if removal.by == "retention":
                self._name_as_missed(lost, "retention")
            self._backlog.save()

    def _on_gone(self, file: Waiting) -> None:
        # The log also names files that were removed long before there was a backup to make.
        if file.seq >= self._ledger.first_seq:
            self._name_as_missed([file.path], "missing")

    def _name_as_missed(self, paths: list[str], reason: str) -> None:
        self._stats.drop("backup_files", len(paths))
        for first in range(0, len(paths), _PATHS_A_RECORD):
            some = tuple(paths[first : first + _PATHS_A_RECORD])
            self._bus.publish(BackupMissed(paths=some, reason=reason))
