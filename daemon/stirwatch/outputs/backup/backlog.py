"""The stored files that are still to be copied, as the log and the live records name them."""

import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec

from stirwatch.model.archive import Archive
from stirwatch.model.records import Record
from stirwatch.outputs.backup.ledger import Ledger
from stirwatch.outputs.backup.names import name_of


class Kind(NamedTuple):
    record: str
    field: str = "path"
    subfolder: str = ""

    @property
    def key(self) -> str:
        return f"{self.record}.{self.field}"


@dataclass(slots=True)
class Waiting:
    kind: Kind
    path: str
    camera: str
    after_seq: int  # the records between this and its own name no file of its kind
    seq: int
    since_s: float  # by time.monotonic()
    is_new: bool  # nothing has tried to copy it yet
    is_under_way: bool = False

    @property
    def name(self) -> PurePosixPath:
        return name_of(self.camera, self.path, self.kind.subfolder)


class _Line(msgspec.Struct):
    type: str
    seq: int
    camera: str
    time: str
    path: str | None = None
    snapshot: str | None = None


class Backlog:
    """Safe on any thread, and never waits for a disk once `read_log` has returned."""

    def __init__(self, kinds: Sequence[Kind], ledger: Ledger) -> None:
        self._ledger, self._lock = ledger, threading.Lock()
        self._waiting: dict[Kind, dict[str, Waiting]] = {kind: {} for kind in kinds}
        self._set_aside: dict[str, Waiting] = {}
        self._heard_seq = min(ledger.settled_through(kind.key) for kind in kinds)
        self._accounted_seq = dict.fromkeys(kinds, self._heard_seq)

    def read_log(self, archive: Archive, next_seq: int) -> None:
        decode = msgspec.json.Decoder(_Line).decode
        for text in archive.lines_from(self._heard_seq + 1):
            with suppress(msgspec.DecodeError, ValueError):
                line = decode(text)
                age_s = time.time() - datetime.fromisoformat(line.time).timestamp()
                self._hear(line, max(0.0, age_s), is_new=False)
        self.save()
        # Whatever couldn't be read stays unsettled, for the next start.
        self._heard_seq = next_seq - 1
        self._accounted_seq = dict.fromkeys(self._waiting, self._heard_seq)

    def add(self, record: Record) -> list[Kind]:
        """Returns the kinds of the files that it names."""
        return self._hear(record, 0.0, is_new=True)

    def take(self, kinds: Sequence[Kind]) -> Waiting | None:
        """The newest of the first kind that has any; failing that, one that was set aside."""
        with self._lock:
            newest = (next(reversed(self._waiting[kind].values()), None) for kind in kinds)
            aside = (file for file in self._set_aside.values() if file.kind in kinds)
            file = next(filter(None, newest), None) or next(aside, None)
            if file:
                file.is_under_way = True
            return file

    def put_back(self, file: Waiting, *, set_aside: bool) -> None:
        with self._lock:
            file.is_new = file.is_under_way = False
            if set_aside:
                self._pop(file)
                self._set_aside[file.path] = file

    def settle(self, file: Waiting) -> None:
        with self._lock:
            self._pop(file)
        self._ledger.settle(file.kind.key, file.after_seq, file.seq)

    def give_up(self, paths: Iterable[str]) -> list[str]:
        """Returns those that were waiting. One that is under way is open, and may yet arrive."""
        with self._lock:
            found = filter(None, map(self._find, paths))
            lost = [file for file in found if not file.is_under_way]
            for file in lost:
                self._pop(file)
                self._ledger.settle(file.kind.key, file.after_seq, file.seq)
        return [file.path for file in lost]

    def measure(self, kinds: Sequence[Kind]) -> tuple[int, float]:
        """How many files wait, and for how long the oldest has."""
        now_s = time.monotonic()
        with self._lock:
            aside = [file for file in self._set_aside.values() if file.kind in kinds]
            queues = [queue.values() for kind in kinds if (queue := self._waiting[kind])]
            oldest = [*aside, *(next(iter(queue)) for queue in queues)]
            count = len(aside) + sum(map(len, queues))
        return count, max([0.0, *(now_s - file.since_s for file in oldest)])

    def save(self) -> None:
        with self._lock:
            for kind, seq in self._accounted_seq.items():
                self._ledger.settle(kind.key, seq, self._heard_seq)
        self._ledger.save()

    def _hear(self, record: Record | _Line, age_s: float, *, is_new: bool) -> list[Kind]:
        named = []
        with self._lock:
            self._heard_seq = seq = record.seq
            for kind, queue in self._waiting.items():
                if kind.record != record.type or not (path := getattr(record, kind.field)):
                    continue
                after_seq, self._accounted_seq[kind] = self._accounted_seq[kind], seq
                if self._find(path) or self._ledger.is_settled(kind.key, seq):
                    self._ledger.settle(kind.key, after_seq, seq)
                    continue
                since_s = time.monotonic() - age_s
                queue[path] = Waiting(kind, path, record.camera, after_seq, seq, since_s, is_new)
                named.append(kind)
        return named

    def _find(self, path: str) -> Waiting | None:
        queues = (*self._waiting.values(), self._set_aside)
        return next((queue[path] for queue in queues if path in queue), None)

    def _pop(self, file: Waiting) -> None:
        self._waiting[file.kind].pop(file.path, None)
        self._set_aside.pop(file.path, None)
