"""Says when storage is failing, from a thread that never touches it, so can't be stuck in it."""

import threading
import time
from pathlib import Path

from stirwatch.model.bus import Bus
from stirwatch.model.problems import Problems
from stirwatch.storage.disk_work import DiskWork
from stirwatch.storage.numbering import SeqNote

PROBLEM = "storage"
_LESSER_PROBLEMS = ("storage_undeletable", "storage_records_lost", "continuous_video")
BLOCKED_AFTER_S = 7.0  # a tired SD card takes a few seconds over a sync now and then
_LOOK_EVERY_S = 1.0
# A fault that the next try cures, such as a full disk that retention has freed, is no news.
_FAILURES_WORTH_TELLING = 2


class StorageMonitor:
    def __init__(self, disk: DiskWork, bus: Bus, problems: Problems, note_path: Path) -> None:
        self.note = SeqNote(note_path)
        self.news = threading.Event()  # ends a long wait
        self._disk, self._bus, self._problems = disk, bus, problems
        self._failure, self._failures = "", 0
        self._told = self._lesser_troubles()
        self._stopping = threading.Event()

    def failed(self, error: OSError | None) -> None:
        """The outcome of the storage thread's last turn."""
        if error:
            self._failure = error.strerror or str(error)
            if error.filename:
                self._failure += f" ({error.filename})"
        self._failures = self._failures + 1 if error else 0
        if error or self._disk.is_full or self._lesser_troubles() != self._told:
            self.news.set()

    def stuck_s(self) -> float:
        return time.monotonic() - self._disk.progressed_s

    def watch(self) -> None:
        while not self._stopping.is_set():
            self._bus.deliver()  # what was posted under a lock
            if trouble := self._trouble():
                self._problems.report(PROBLEM, f"{self._disk.volume.root}: {trouble}")
            else:
                self._problems.clear(PROBLEM)
            self._told = self._lesser_troubles()
            for problem, detail in self._told.items():
                if detail:
                    self._problems.report(problem, detail)
                else:
                    self._problems.clear(problem)
            self._note_seq(behind_s=_LOOK_EVERY_S)
            if self.news.is_set() or trouble or self.note.seq or self._disk.log.behind_s():
                self.news.clear()
                self._stopping.wait(_LOOK_EVERY_S)
            else:
                self.news.wait(max(_LOOK_EVERY_S, BLOCKED_AFTER_S - self.stuck_s()))
        self._note_seq(behind_s=0.0)

    def stop(self) -> None:
        self._stopping.set()
        self.news.set()

    def _trouble(self) -> str | None:
        if self.stuck_s() > BLOCKED_AFTER_S:
            return "the disk has stopped answering"
        if self._failures >= _FAILURES_WORTH_TELLING:
            return self._failure
        if self._disk.is_full:
            free_mb = self._disk.retention.free_bytes / 1e6
            return f"no room for clips: {free_mb:.0f} MB free, and nothing of ours worth deleting"
        return None

    def _lesser_troubles(self) -> dict[str, str]:
        """Those that recording goes on through. The detail is empty while one doesn't stand."""
        disk, troubles = self._disk, dict.fromkeys(_LESSER_PROBLEMS, "")
        if obstacle := disk.obstacle:
            troubles["storage_undeletable"] = f"old footage can't be deleted: {obstacle}"
        if disk.adopted_files:
            troubles["storage_records_lost"] = (
                f"{disk.adopted_files} files ({disk.adopted_bytes / 1e6:.1f} MB) had no record in "
                "the event log; they are counted, and retention will remove them in their turn"
            )
        if disk.refuses_segments:
            troubles["continuous_video"] = (
                "no room for continuous video, which never pushes events or activity out; "
                "raise storage.max_size, or set storage.max_age"
            )
        return troubles

    def _note_seq(self, behind_s: float) -> None:
        log_behind_s = self._disk.log.behind_s()
        if log_behind_s > behind_s:
            self.note.cover(self._bus.next_seq)
        elif not log_behind_s and self._disk.log.last_seq == self._bus.next_seq - 1:
            self.note.discard()
