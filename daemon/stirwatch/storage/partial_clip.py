"""A video's file, from its first fragment to its final name. Each step is safe to repeat."""

import errno
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from stirwatch.model.clips import ClipFacts, Salvage
from stirwatch.model.records import Activity, Clip, Record, Segment
from stirwatch.storage import durable
from stirwatch.storage.layout import partial_of, writable_place

# What a video's record is made from: an event's id, or a record that lacks only its files.
Draft: TypeAlias = int | Activity | Segment


class ClipGoneError(OSError):
    """The file is not as we left it: it was deleted, or is on a disk that has been taken away."""


class PartialClip:
    """`choose_path` is asked when the file is complete, for its name from `root`."""

    def __init__(self, partial: Path, root: Path, choose_path: Callable[[], str]) -> None:
        self.partial, self.size_bytes = partial, 0
        self._root, self._choose_path = root, choose_path
        self._path = ""
        self._is_complete = False

    @classmethod
    def in_store(cls, root: Path, path: str) -> "PartialClip":
        return cls(root / partial_of(path), root, lambda: writable_place(root, path))

    def append(self, data: bytes) -> None:
        self._check_still_there(self.partial)
        try:
            durable.write_at(self.partial, self.size_bytes, data)
        except PermissionError as error:
            if self.size_bytes:
                raise ClipGoneError(errno.EACCES, "its file was locked") from error
            raise
        if not self.size_bytes:
            durable.sync(self.partial.parent)
        self.size_bytes += len(data)

    def finish(self, patches: tuple[tuple[int, bytes], ...]) -> None:
        """Once the ending's tail has been appended."""
        if not self._is_complete:
            self._check_still_there(self.partial)
            for position, data in patches:
                durable.write_at(self.partial, position, data)
            self._is_complete = True
        final = self._final()
        self._check_still_there(self.partial, final)
        durable.move_into_place(self.partial, final)

    def salvage(self, salvage: Salvage) -> ClipFacts | None:
        """Keep what plays, under the final name. None, and no partial file, if nothing does."""
        final = self._final()
        if final.exists():
            self.partial.unlink(missing_ok=True)
            facts = salvage(final)
        else:
            facts = salvage(self.partial) if self.partial.exists() else None
            if facts:
                durable.sync(self.partial)
        if facts:
            durable.move_into_place(self.partial, final)
        else:
            self.partial.unlink(missing_ok=True)
        return facts

    def record(self, draft: Draft, facts: ClipFacts, *, interrupted: bool) -> Record:
        start_s, duration_s = round(facts.start_s, 3), round(facts.duration_s, 3)
        record: Clip | Activity | Segment
        if isinstance(draft, Activity):
            record = replace(draft, start_s=start_s, video_s=duration_s)
        elif isinstance(draft, Segment):
            record = replace(draft, duration_s=duration_s, frames_dropped=facts.frames_dropped)
        else:
            record = Clip(
                event=draft,
                path="",
                start_s=start_s,
                duration_s=duration_s,
                size_bytes=0,
                frames_dropped=facts.frames_dropped,
            )
        size_bytes = (self._root / self._path).stat().st_size
        return replace(record, path=self._path, size_bytes=size_bytes, interrupted=interrupted)

    def _final(self) -> Path:
        if not self._path or self.partial.exists():  # until it has moved, the choice may change
            self._path = self._choose_path()
        return self._root / self._path

    def _check_still_there(self, *places: Path) -> None:
        sizes = [place.stat().st_size for place in places if place.exists()]
        if max(sizes, default=0) < self.size_bytes:
            raise ClipGoneError(errno.ENOENT, "its file went missing while it was written")
