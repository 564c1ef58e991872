"""A clip's file, from its first fragment to its final name. Each step is safe to repeat."""

import errno
from pathlib import Path

from stirwatch.model.clips import ClipFacts, Salvage
from stirwatch.model.records import Clip
from stirwatch.storage import durable


class ClipGoneError(OSError):
    """The file is not as we left it: it was deleted, or is on a disk that has been taken away."""


class PartialClip:
    def __init__(self, partial: Path, final: Path) -> None:
        self.size_bytes = 0
        self._partial, self._final = partial, final
        self._is_complete = False

    def append(self, data: bytes) -> None:
        self._check_still_there(self._partial)
        durable.write_at(self._partial, self.size_bytes, data)
        if not self.size_bytes:
            durable.sync(self._partial.parent)
        self.size_bytes += len(data)

    def finish(self, patches: tuple[tuple[int, bytes], ...]) -> None:
        """Once the ending's tail has been appended."""
        if not self._is_complete:
            self._check_still_there(self._partial)
            for position, data in patches:
                durable.write_at(self._partial, position, data)
            self._is_complete = True
        self._check_still_there(self._partial, self._final)
        durable.move_into_place(self._partial, self._final)

    def salvage(self, salvage: Salvage) -> ClipFacts | None:
        """Keep what plays, under the final name. None, and no file, if nothing does."""
        if self._final.exists():
            self._partial.unlink(missing_ok=True)
            facts = salvage(self._final)
        else:
            facts = salvage(self._partial) if self._partial.exists() else None
            if facts:
                durable.sync(self._partial)
        if facts:
            durable.move_into_place(self._partial, self._final)
        else:
            self._partial.unlink(missing_ok=True)
        return facts

    def record(self, event: int, path: str, facts: ClipFacts, *, interrupted: bool) -> Clip:
        return Clip(
            event=event,
            path=path,
            start_s=round(facts.start_s, 3),
            duration_s=round(facts.duration_s, 3),
            size_bytes=self._final.stat().st_size,
            frames_dropped=facts.frames_dropped,
            interrupted=interrupted,
        )

    def _check_still_there(self, *places: Path) -> None:
        sizes = [place.stat().st_size for place in places if place.exists()]
        if max(sizes, default=0) < self.size_bytes:
            raise ClipGoneError(errno.ENOENT, "its file went missing while it was written")
