"""What waits in memory for the storage thread. A job that raises OSError is run again later."""

from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from stirwatch.model.archive import GrowingClip
from stirwatch.model.clips import Ending, Salvage
from stirwatch.model.records import Activity, ClipFailed, Record, Segment, Snapshot
from stirwatch.storage.drafts import Drafts
from stirwatch.storage.durable import write_atomically
from stirwatch.storage.layout import Footage, partial_of, writable_place
from stirwatch.storage.partial_clip import ClipGoneError, Draft, PartialClip


class Job(Protocol):
    @property
    def footage(self) -> Footage: ...

    @property
    def event(self) -> int | None: ...

    def need_bytes(self) -> int:
        """The most that the next `run` will write."""

    def run(self, has_room: bool) -> Record | None:
        """Returns the record to publish, now that its files are durable."""


def _store_picture(root: Path, path: str, data: bytes) -> str:
    final = writable_place(root, path)
    write_atomically(root / final, data, root / partial_of(path))
    return final


class SnapshotJob:
    footage = Footage.EVENT

    def __init__(self, root: Path, record: Snapshot, jpeg: bytes, png: bytes) -> None:
        self.event = record.event
        self._root, self._record, self._jpeg, self._png = root, record, jpeg, png

    def need_bytes(self) -> int:
        return len(self._jpeg) + len(self._png)

    def run(self, has_room: bool) -> Record | None:
        if not has_room:
            (self._root / writable_place(self._root, self._record.mask)).unlink(missing_ok=True)
            return None
        mask = _store_picture(self._root, self._record.mask, self._png)
        path = _store_picture(self._root, self._record.path, self._jpeg)
        return replace(self._record, path=path, mask=mask)


class ClipPlan(NamedTuple):
    draft: Draft
    path: str
    jpeg: bytes | None = None  # an activity's snapshot


class ClipQueue(Protocol):
    @property
    def large_clip_bytes(self) -> int: ...

    def takes(self, footage: Footage) -> bool: ...

    def submit(self, job: Job) -> None: ...


class ClipJob:
    """A `ClipOutput` to the recorder, and to the storage thread a job that comes many times."""

    def __init__(
        self, root: Path, plan: ClipPlan, queue: ClipQueue, drafts: Drafts, salvage: Salvage
    ) -> None:
        self._draft, self.path, self._jpeg = plan
        self.event = plan.draft if isinstance(plan.draft, int) else None
        self.footage = Footage.SEGMENT if isinstance(plan.draft, Segment) else Footage.ACTIVITY
        if self.event is not None:
            self.footage = Footage.EVENT
        self.file = PartialClip.in_store(root, plan.path)
        self.taken_bytes = 0
        self.is_closed = False
        self._root, self._queue, self._drafts, self._salvage = root, queue, drafts, salvage
        self._fragments: deque[bytes] = deque()
        self._ending: Ending | None = None
        self._is_cut_short = self._is_begun = False
        self._failure = "the disk was full"

    @property
    def waiting_bytes(self) -> int:
        return self.taken_bytes - self.file.size_bytes

    @property
    def is_large(self) -> bool:
        return self.taken_bytes >= self._queue.large_clip_bytes

    def growing(self) -> GrowingClip | None:
        size_bytes = self.file.size_bytes  # read first, so that it can't include the ending
        if self.event is None or not size_bytes or self._is_ending:
            return None
        return GrowingClip(self.event, self.path, size_bytes)

    def read_growing(self, from_byte: int, max_bytes: int) -> bytes | None:
        with suppress(FileNotFoundError), self.file.partial.open("rb") as file:
            file.seek(from_byte)
            data = file.read(max(0, min(max_bytes, self.file.size_bytes - from_byte)))
            return None if self._is_ending else data
        return None

    def append(self, data: bytes) -> bool:
        if self.is_closed or self._is_cut_short:
            return False
        if not self._queue.takes(self.footage):
            self.cut_short()
            return False
        self._take(data)
        self._queue.submit(self)
        return True

    def finish(self, ending: Ending) -> None:
        if self.is_closed or self._is_cut_short:
            return
        self._take(ending.tail)
        self._ending = ending
        self._queue.submit(self)

    def cut_short(self) -> None:
        """Close it with what it has."""
        self._is_cut_short = True
        self._queue.submit(self)

    def need_bytes(self) -> int:
        if self.is_closed:
            return 0
        return sum(map(len, self._next_fragments())) + len(self._jpeg or b"")

    def run(self, has_room: bool) -> Record | None:
        if self.is_closed:
            return None
        # Read first: whatever came before the end is then already among the fragments.
        ending, is_cut_short = self._ending, self._is_cut_short
        try:
            if not has_room:
                return self._close_early()
            self._begin()
            if fragments := self._next_fragments():
                self.file.append(b"".join(fragments))
                for _ in fragments:
                    self._fragments.popleft()
            if self._fragments:
                self._queue.submit(self)
            elif ending:
                self.file.finish(ending.patches)
                return self._close(self.file.record(self._draft, ending.facts, interrupted=False))
            elif is_cut_short:
                return self._close_early()
        except ClipGoneError as error:
            self._failure = str(error.strerror)
            return self._close_early()
        return None

    @property
    def _is_ending(self) -> bool:
        """Until it is, no byte that is in its file has been changed."""
        return self._ending is not None or self._is_cut_short

    def _take(self, data: bytes) -> None:
        self.taken_bytes += len(data)
        self._fragments.append(data)

    def _next_fragments(self) -> list[bytes]:
        """A few at a time, so that a backlog is neither copied whole nor given room all at once."""
        return list(self._fragments)[:4]

    def _begin(self) -> None:
        if self._is_begun or isinstance(self._draft, int):
            return
        self._drafts.write(self.path, self._draft)
        if self._jpeg:
            path = _store_picture(self._root, self.path.removesuffix("mp4") + "jpg", self._jpeg)
            self._draft, self._jpeg = replace(self._draft, snapshot=path), None
        self._is_begun = True

    def _close_early(self) -> Record | None:
        self._is_cut_short, draft, facts = True, self._draft, None
        with suppress(PermissionError):  # the next start tries again
            facts = self.file.salvage(self._salvage)
        if facts:
            return self._close(self.file.record(draft, facts, interrupted=True))
        if isinstance(draft, int):
            return self._close(ClipFailed(event=draft, reason=self._failure))
        return self._close(draft if isinstance(draft, Activity) and draft.part == 1 else None)

    def _close(self, record: Record | None) -> Record | None:
        if self.event is None:
            self._drafts.spend(self.path)
        self.is_closed = True
        self._fragments.clear()
        return record
