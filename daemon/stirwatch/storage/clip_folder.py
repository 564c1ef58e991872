"""Where `scan` puts its clips: a plain folder, written to at once, with no retention."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from stirwatch.model.clips import ActivityDraft, ClipOutput, Ending, Subject
from stirwatch.model.errors import StirwatchError
from stirwatch.model.records import Activity, ClipFailed, Record
from stirwatch.storage.durable import write_atomically
from stirwatch.storage.partial_clip import Draft, PartialClip


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StirwatchError(f"can't write {path}: {error.strerror}") from error


class ClipFolder:
    """A `ClipStore`. It never overwrites a file."""

    takes_clips = True

    def __init__(
        self, folder: Path, publish: Callable[[Record], object], stem_of: Callable[[Draft], str]
    ) -> None:
        self._folder, self._publish, self._stem_of = folder, publish, stem_of
        self._parts: Counter[Activity] = Counter()
        with _explained(folder):
            folder.mkdir(parents=True, exist_ok=True)

    def open_clip(self, subject: Subject) -> ClipOutput:
        draft = self._next_part(subject) if isinstance(subject, ActivityDraft) else subject
        return _Clip(draft, self._unused(draft, ".mp4"), self._publish)

    def clip_failed(self, subject: Subject, reason: str) -> None:
        if isinstance(subject, int):
            self._publish(ClipFailed(event=subject, reason=reason))
        elif isinstance(subject, ActivityDraft) and subject.record not in self._parts:
            self._publish(self._next_part(subject))

    def _next_part(self, subject: ActivityDraft) -> Activity:
        self._parts[subject.record] += 1
        draft = replace(subject.record, part=self._parts[subject.record])
        if draft.part > 1 or not subject.jpeg:
            return draft
        path = self._unused(draft, ".jpg")
        with _explained(path):
            write_atomically(path, subject.jpeg)
        return replace(draft, snapshot=str(path))

    def _unused(self, draft: Draft, suffix: str) -> Path:
        stem = self._stem_of(draft)
        paths = (self._folder / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
        return next(path for path in paths if not path.exists())


class _Clip:
    is_large = False

    def __init__(self, draft: Draft, path: Path, publish: Callable[[Record], object]) -> None:
        self._draft, self._path, self._publish = draft, path, publish
        self._file = PartialClip(path.with_suffix(".mp4.part"), Path(), lambda: str(path))
        with _explained(path):
            self._file.partial.unlink(missing_ok=True)

    def append(self, data: bytes) -> bool:
        with _explained(self._path):
            self._file.append(data)
        return True

    def finish(self, ending: Ending) -> None:
        self.append(ending.tail)
        with _explained(self._path):
            self._file.finish(ending.patches)
        self._publish(self._file.record(self._draft, ending.facts, interrupted=False))
