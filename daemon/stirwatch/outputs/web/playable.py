"""H.264 copies of clips, for browsers that lack H.265: made one at a time, and kept for a while.

A finished copy has no name on the disk, so that it ends with the process.
"""

import asyncio
import os
import tempfile
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from stirwatch.model.archive import Removal
from stirwatch.model.signals import Signal

MAX_COPIES = 4
_MAX_BYTES = 200_000_000  # besides the newest
_KEEP_S = 1800.0
_WAIT_S = 1.0
_NICENESS = 15
_FOLDER = "/var/tmp"  # /tmp may be memory


class CopyFailed(Exception):
    pass


class Copy:
    """Its space is freed when the cache and the last download have let go of it."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self.size_bytes = os.fstat(self._descriptor).st_size

    def read(self, part: range) -> bytes:
        return os.pread(self._descriptor, len(part), part.start)


class PlayableCopies:
    def __init__(self, make: Callable[[Path, Path], object], removing: Signal[Removal]) -> None:
        self._make = make
        self._copies: dict[Path, Future[Copy]] = {}  # oldest first
        self._worker: threading.Thread | None = None
        self._loop = loop = asyncio.get_running_loop()
        removing.subscribe(
            lambda removal: loop.is_closed() or loop.call_soon_threadsafe(self._forget, removal)
        )

    async def copy_of(self, clip: Path) -> Copy | None:
        """None while it, or another, is being made: ask again. Raises CopyFailed."""
        if clip not in self._copies and not (self._worker and self._worker.is_alive()):
            self._begin(clip)
        deadline_s = self._loop.time() + _WAIT_S
        while not ((coming := self._copies.get(clip)) and coming.done()):
            if self._loop.time() > deadline_s:
                return None
            await asyncio.sleep(0.05)
        if error := coming.exception():
            del self._copies[clip]
            raise CopyFailed(getattr(error, "strerror", None) or str(error))
        return coming.result()

    def _begin(self, clip: Path) -> None:
        while len(self._copies) >= MAX_COPIES or self._held_bytes() > _MAX_BYTES:
            del self._copies[next(iter(self._copies))]
        self._copies[clip] = coming = Future[Copy]()
        self._loop.call_later(_KEEP_S, self._copies.pop, clip, None)
        # Not a pool's thread, which the process would wait for when it stops.
        self._worker = threading.Thread(
            target=self._work, args=(clip, coming), name="playable-copy", daemon=True
        )
        self._worker.start()

    def _held_bytes(self) -> int:
        made = (each for each in self._copies.values() if each.done() and not each.exception())
        return sum(each.result().size_bytes for each in made)

    def _work(self, clip: Path, coming: Future[Copy]) -> None:
        try:
            os.nice(_NICENESS)  # on Linux, of this thread and those that it starts
            with tempfile.TemporaryDirectory(prefix="stirwatch-", dir=_FOLDER) as folder:
                self._make(clip, target := Path(folder, "copy.mp4"))
                copy = Copy(target)
            coming.set_result(copy)
        except Exception as error:
            coming.set_exception(error)

    def _forget(self, removal: Removal) -> None:
        for clip in list(self._copies):
            if any(clip.as_posix().endswith(f"/{file.path}") for file in removal.files):
                del self._copies[clip]
