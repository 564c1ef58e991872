"""Writes the event log. Records wait in a bounded backlog while the disk is slow or away."""

import errno
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from stirwatch.storage import durable
from stirwatch.storage.layout import EVENTS, PARTIAL
from stirwatch.storage.log_files import (
    UNREADABLE,
    first_seqs,
    lines_backwards,
    log_path,
    read_lines,
)
from stirwatch.storage.volume import Volume

REWRITTEN = f"{PARTIAL}/log.part"
MAX_BACKLOG_BYTES = 4 * 10**6
# A line in the kernel's hands survives a kill, so its `seq` is never used twice. That takes
# microseconds, and is worth this much of a wait before anyone else hears of the record.
_GRACE_S = 0.01


class _Waiting(NamedTuple):
    seq: int
    line: bytes
    since_s: float


class EventLog:
    def __init__(self, volume: Volume, file_bytes: int, count_drop: Callable[[str], None]) -> None:
        self.last_seq = 0  # of the last line in a file
        self.sizes: dict[int, int] = {}  # of each file by its first seq, oldest first
        self._volume, self._folder = volume, volume.root / EVENTS
        self.file_bytes = file_bytes
        self._count_drop = count_drop
        self._backlog: deque[_Waiting] = deque()
        self._backlog_bytes = 0
        self._changed = threading.Condition()  # guards the backlog; never held across a write
        self._files = threading.RLock()
        self._tail_is_known = self._closed = False
        self._tail_is_locked = False  # then the next line begins a new file
        self._synced_seq = 0
        self._added = threading.Event()

    def append(self, seq: int, line: bytes) -> None:
        with self._changed:
            was_up_to_date = not self._backlog
            self._backlog.append(_Waiting(seq, line, time.monotonic()))
            self._backlog_bytes += len(line)
            while self._backlog_bytes > MAX_BACKLOG_BYTES:
                self._backlog_bytes -= len(self._backlog.popleft().line)
                self._count_drop("log_records")
            self._added.set()
            if was_up_to_date:
                self._changed.wait_for(lambda: not self._backlog, _GRACE_S)

    def behind_s(self) -> float:
        with self._changed:
            return time.monotonic() - self._backlog[0].since_s if self._backlog else 0.0

    def lines_from(self, seq: int) -> Iterator[bytes]:
        """What the disk has, as far as it can be read, and then what still waits for it."""
        with self._changed:
            waiting = list(self._backlog)
        if not waiting or seq < waiting[0].seq:
            with suppress(OSError):
                for found, line in read_lines(
                    self._folder, seq, lambda: self._count_drop("damaged_log_lines")
                ):
                    seq = found + 1
                    yield line
        yield from (each.line for each in waiting if each.seq >= seq)

    def write_forever(self) -> None:
        """A thread of its own, so that no slow sync comes between a record and the kernel."""
        while self._added.wait() and not self._closed:
            self._added.clear()
            with suppress(OSError):  # `sync` tries again, and its caller reports the cause
                self.write_backlog()

    def close(self) -> None:
        self._closed = True
        self._added.set()

    def find_tail(self) -> None:
        """Learn where the log ends, and cut off a torn last line."""
        with self._files:
            self._tail_is_known = self._tail_is_locked = False
            sizes = {first: self._size_of(first) for first in first_seqs(self._folder)}
            self.last_seq = self._synced_seq = 0
            for first in reversed(list(sizes)):
                try:
                    sizes[first] = self._mend(first)
                except OSError as error:
                    if error.errno not in UNREADABLE:
                        raise
                    self.last_seq = self._synced_seq = max(self.last_seq, first)
                    self._tail_is_locked = True
                    break
                if sizes[first]:
                    break
                del sizes[first]
            self.sizes, self._tail_is_known = sizes, True

    def write_backlog(self) -> None:
        with self._files:
            while waiting := self._oldest_waiting():
                if not self._volume.is_attached():
                    raise OSError(errno.ENODEV, "the folder has gone")
                if not self._tail_is_known:
                    self.find_tail()
                if waiting.seq > self.last_seq:
                    self._write(waiting)
                with self._changed:
                    if self._backlog[0] is waiting:
                        self._backlog_bytes -= len(self._backlog.popleft().line)
                    self._changed.notify_all()

    def sync(self) -> int:
        """Make every record so far durable. Returns the last one's `seq`."""
        with self._files:
            self.write_backlog()
            seq, newest = self.last_seq, next(reversed(self.sizes), None)
        if newest is not None and seq > self._synced_seq:
            durable.sync(log_path(self._folder, newest))
            if self._synced_seq < newest:
                durable.sync(self._folder)
            self._synced_seq = seq
        return seq

    def thin(self, first: int, is_wanted: Callable[[int, bytes], bool]) -> int:
        """Drop lines from a file other than the newest. Returns the bytes that this freed."""
        path = log_path(self._folder, first)
        data = b""
        with suppress(FileNotFoundError, PermissionError):  # one that is locked is of no use
            data = path.read_bytes()
        lines = [line for seq, line, _ in lines_backwards(data) if is_wanted(seq, line)]
        left = b"".join(reversed(lines))
        if not left:
            path.unlink(missing_ok=True)
        elif left != data:
            durable.write_atomically(path, left, self._volume.root / REWRITTEN)
        with self._files:
            before_bytes = self.sizes.get(first, 0)
            sizes = self.sizes | {first: len(left)}
            self.sizes = {each: size for each, size in sorted(sizes.items()) if size}
        return before_bytes - len(left)

    def _mend(self, first: int) -> int:
        """Returns the file's size; 0 if it held no whole record, and so has been deleted."""
        path = log_path(self._folder, first)
        data = path.read_bytes()
        seq, _, end = next(lines_backwards(data), (first - 1, b"", 0))
        self.last_seq = max(self.last_seq, seq, first - (not end))
        if not end:
            path.unlink()
        elif end < len(data):
            durable.truncate(path, end)
        elif not os.access(path, os.W_OK, effective_ids=True):
            raise OSError(errno.EACCES, "locked")
        return end

    def _oldest_waiting(self) -> _Waiting | None:
        with self._changed:
            return self._backlog[0] if self._backlog else None

    def _size_of(self, first: int) -> int:
        return log_path(self._folder, first).stat().st_size

    def _write(self, waiting: _Waiting) -> None:
        self._tail_is_known = False
        first = next(reversed(self.sizes), waiting.seq)
        size_bytes = self.sizes.get(first, 0)
        if size_bytes and self._size_of(first) != size_bytes:
            raise OSError(errno.ESTALE, "the event log was changed by something else")
        if self._tail_is_locked:
            first, size_bytes = waiting.seq, 0
        elif size_bytes >= self.file_bytes:
            durable.sync(log_path(self._folder, first))
            durable.sync(self._folder)
            first, size_bytes = waiting.seq, 0
        durable.write_at(log_path(self._folder, first), size_bytes, waiting.line, durable=False)
        self.sizes[first] = size_bytes + len(waiting.line)
        self.last_seq, self._tail_is_known, self._tail_is_locked = waiting.seq, True, False
