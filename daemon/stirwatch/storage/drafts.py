"""The records of activity and segments, kept beside their unfinished files for after a crash."""

from contextlib import suppress
from pathlib import Path

import msgspec

from stirwatch.model.records import Activity, Segment
from stirwatch.storage import durable
from stirwatch.storage.layout import FileName, Footage, partial_of

DRAFT_SUFFIX = ".json"


class Drafts:
    """Each goes by its video's path."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._spent: list[str] = []

    def write(self, path: str, draft: Activity | Segment) -> None:
        file = self._file(path)
        durable.write_at(file, 0, draft.line())
        durable.sync(file.parent)

    def read(self, path: str, name: FileName) -> Activity | Segment:
        """If it is lost, what the name tells."""
        is_segment = name.footage == Footage.SEGMENT
        with suppress(OSError, ValueError, msgspec.DecodeError):
            stored = self._file(path).read_bytes()
            if is_segment:
                return msgspec.json.decode(stored, type=Segment)
            return msgspec.json.decode(stored, type=Activity)
        if is_segment:
            return Segment(time=name.time)
        return Activity(time=name.time, reason="unknown", part=name.part)

    def spend(self, path: str) -> None:
        """Its record is about to be published."""
        self._spent.append(path)

    def sweep(self) -> None:
        """Once everything that has been published is durable."""
        while self._spent:
            with suppress(OSError):  # the next start tries again
                self._file(self._spent.pop()).unlink()

    def _file(self, path: str) -> Path:
        return self._root / partial_of(path, DRAFT_SUFFIX)
