"""Says when storage is failing, from a thread that never touches it, so can't be stuck in it."""

import threading
import time
from collections import deque

from stirwatch.hub import Hub
from stirwatch.records.base import Record
from stirwatch.storage.keeper import Keeper
from stirwatch.storage.numbering import SeqNote

PROBLEM = "storage"
BLOCKED_AFTER_S = 7.0  # a tired SD card takes a few seconds over a sync now and then
_LOOK_EVERY_S = 1.0
# A fault that the next try cures, such as a full disk that retention has freed, is no news.
_FAILURES_WORTH_TELLING = 2


class Watchman:
    def __init__(self, hub: Hub, keeper: Keeper) -> None:
        self.note = SeqNote(hub.settings.socket.path.with_suffix(".seq"))
        # Records from callers who hold a lock under which they must not publish.
        self.notices: deque[Record] = deque()
        self.news = threading.Event()  # ends a long wait
        self._hub, self._keeper = hub, keeper
        self._failure, self._failures = "", 0
        self._stopping = threading.Event()

    def failed(self, error: OSError | None) -> None:
        """The outcome of the storage thread's last turn."""
        if error:
            self._failure = error.strerror or str(error)
            if error.filename:
                self._failure += f" ({error.filename})"
        self._failures = self._failures + 1 if error else 0
        if error or self._keeper.is_full:
            self.news.set()

    def stuck_s(self) -> float:
        return time.monotonic() - self._keeper.progressed_s

    def watch(self) -> None:
        while not self._stopping.is_set():
            self.send_notices()
            if trouble := self._trouble():
                self._hub.problems.report(PROBLEM, f"{self._keeper.volume.root}: {trouble}")
            else:
                self._hub.problems.clear(PROBLEM)
            self._note_seq(behind_s=_LOOK_EVERY_S)
            if self.news.is_set() or trouble or self.note.seq or self._keeper.log.behind_s():
                self.news.clear()
                self._stopping.wait(_LOOK_EVERY_S)
            else:
                self.news.wait(max(_LOOK_EVERY_S, BLOCKED_AFTER_S - self.stuck_s()))
        self._note_seq(behind_s=0.0)

    def send_notices(self) -> None:
        with self._hub.bus.lock:
            while self.notices:
                self._hub.bus.publish(self.notices.popleft())

    def stop(self) -> None:
        self._stopping.set()
        self.news.set()

    def _trouble(self) -> str | None:
        if self.stuck_s() > BLOCKED_AFTER_S:
            return "the disk has stopped answering"
        if self._failures >= _FAILURES_WORTH_TELLING:
            return self._failure
        if self._keeper.is_full:
            free_mb = self._keeper.retention.free_bytes / 1e6
            return f"no room for clips: {free_mb:.0f} MB free, and nothing of ours worth deleting"
        return None

    def _note_seq(self, behind_s: float) -> None:
        log_behind_s = self._keeper.log.behind_s()
        if log_behind_s > behind_s:
            self.note.cover(self._hub.bus.next_seq)
        elif not log_behind_s and self._keeper.log.last_seq == self._hub.bus.next_seq - 1:
            self.note.discard()
