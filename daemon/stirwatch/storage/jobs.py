"""What waits in memory for the storage thread. A job that raises OSError is run again later."""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Protocol

from stirwatch.model.clips import Ending, Salvage
from stirwatch.model.records import ClipFailed, Record, Snapshot
from stirwatch.storage.durable import write_atomically
from stirwatch.storage.layout import EventFiles, Moment, partial_of
from stirwatch.storage.partial_clip import ClipGoneError, PartialClip


class Job(Protocol):
    @property
    def event(self) -> int: ...

    def need_bytes(self) -> int:
        """The most that the next `run` will write."""

    def run(self, has_room: bool) -> Record | None:
        """Returns the record to publish, now that its files are durable."""


class SnapshotJob:
    def __init__(
        self,
        root: Path,
        files: EventFiles,
        moment: Moment,
        offset_s: float,
        render: Callable[[], tuple[bytes, bytes]],
    ) -> None:
        self.event = files.event
        self._root, self._render = root, render
        self._record = Snapshot(
            event=files.event,
            moment=moment,
            offset_s=offset_s,
            path=files.snapshot(moment),
            mask=files.mask(moment),
        )

    @cached_property
    def _jpeg_and_png(self) -> tuple[bytes, bytes]:
        rendered = self._render()
        del self._render  # and with it the raw picture
        return rendered

    def need_bytes(self) -> int:
        return sum(map(len, self._jpeg_and_png))

    def run(self, has_room: bool) -> Record | None:
        jpeg, png = self._jpeg_and_png
        if not has_room:
            (self._root / self._record.mask).unlink(missing_ok=True)
            return None
        for path, data in ((self._record.mask, png), (self._record.path, jpeg)):
            write_atomically(self._root / path, data, self._root / partial_of(path))
        return self._record


class ClipQueue(Protocol):
    @property
    def takes_clips(self) -> bool: ...

    @property
    def large_clip_bytes(self) -> int: ...

    def submit(self, job: Job) -> None: ...


class ClipJob:
    """A `ClipOutput` to the recorder, and to the storage thread a job that comes many times."""

    def __init__(self, root: Path, event: int, path: str, queue: ClipQueue, salvage: Salvage):
        self.event = event
        self.file = PartialClip(root / partial_of(path), root / path)
        self.taken_bytes = 0
        self.is_closed = False
        self._path, self._queue, self._salvage = path, queue, salvage
        self._fragments: deque[bytes] = deque()
        self._ending: Ending | None = None
        self._is_cut_short = False
        self._failure = "the disk was full"

    @property
    def waiting_bytes(self) -> int:
        return self.taken_bytes - self.file.size_bytes

    @property
    def is_large(self) -> bool:
        return self.taken_bytes >= self._queue.large_clip_bytes

    def append(self, data: bytes) -> bool:
        if self.is_closed:
            return False
        if self._queue.takes_clips:
            self._take(data)
        else:
            self._is_cut_short = True
        self._queue.submit(self)
        return not self._is_cut_short

    def finish(self, ending: Ending) -> None:
        if self.is_closed:
            return
        self._take(ending.tail)
        self._ending = ending
        self._queue.submit(self)

    def need_bytes(self) -> int:
        return 0 if self.is_closed else sum(map(len, self._next_fragments()))

    def run(self, has_room: bool) -> Record | None:
        if self.is_closed:
            return None
        # Read first: whatever came before the end is then already among the fragments.
        ending, is_cut_short = self._ending, self._is_cut_short
        try:
            if not has_room:
                return self._close_early()
            if fragments := self._next_fragments():
                self.file.append(b"".join(fragments))
                for _ in fragments:
                    self._fragments.popleft()
            if self._fragments:
                self._queue.submit(self)
            elif ending:
                self.file.finish(ending.patches)
                record = self.file.record(self.event, self._path, ending.facts, interrupted=False)
                self.is_closed = True
                return record
            elif is_cut_short:
                return self._close_early()
        except ClipGoneError as error:
            self._failure = str(error.strerror)
            return self._close_early()
        return None

    def _take(self, data: bytes) -> None:
        self.taken_bytes += len(data)
        self._fragments.append(data)

    def _next_fragments(self) -> list[bytes]:
        """A few at a time, so that a backlog is neither copied whole nor given room all at once."""
        return list(self._fragments)[:4]

    def _close_early(self) -> Record:
        facts = self.file.salvage(self._salvage)
        record: Record = (
            self.file.record(self.event, self._path, facts, interrupted=True)
            if facts
            else ClipFailed(event=self.event, reason=self._failure)
        )
        self.is_closed = True
        self._fragments.clear()
        return record
