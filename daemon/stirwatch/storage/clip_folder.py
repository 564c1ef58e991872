"""Where `scan` puts its clips: a plain folder, written to at once, with no retention."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from stirwatch.model.clips import ClipOutput, Ending
from stirwatch.model.errors import StirwatchError
from stirwatch.model.records import ClipFailed, Record
from stirwatch.storage.partial_clip import PartialClip


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StirwatchError(f"can't write {path}: {error.strerror}") from error


class ClipFolder:
    """A `ClipStore`. It never overwrites a file."""

    takes_clips = True

    def __init__(self, folder: Path, publish: Callable[[Record], object]) -> None:
        self._folder, self._publish = folder, publish
        with _explained(folder):
            folder.mkdir(parents=True, exist_ok=True)

    def open_clip(self, event: int) -> ClipOutput:
        names = (f"event-{event:05}{f'-{n}' if n > 1 else ''}.mp4" for n in count(1))
        path = next(self._folder / name for name in names if not (self._folder / name).exists())
        return _Clip(event, path, self._publish)

    def clip_failed(self, event: int, reason: str) -> None:
        self._publish(ClipFailed(event=event, reason=reason))


class _Clip:
    is_large = False

    def __init__(self, event: int, path: Path, publish: Callable[[Record], object]) -> None:
        self._event, self._path, self._publish = event, path, publish
        partial = path.with_suffix(".mp4.part")
        self._file = PartialClip(partial, path)
        with _explained(path):
            partial.unlink(missing_ok=True)

    def append(self, data: bytes) -> bool:
        with _explained(self._path):
            self._file.append(data)
        return True

    def finish(self, ending: Ending) -> None:
        self.append(ending.tail)
        with _explained(self._path):
            self._file.finish(ending.patches)
        self._publish(
            self._file.record(self._event, str(self._path), ending.facts, interrupted=False)
        )
