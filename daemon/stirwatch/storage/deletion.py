"""Deletes entries whole, and passes over those whose files won't go."""

import errno
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from stirwatch.model.archive import Removal, Remover, StoredFile
from stirwatch.model.signals import Signal
from stirwatch.storage import durable
from stirwatch.storage.catalogue.removals import Removals
from stirwatch.storage.layout import is_writable, parse_name
from stirwatch.storage.volume import unless_full


class Deletion:
    def __init__(self, root: Path, removals: Removals) -> None:
        self.removing: Signal[Removal] = Signal()
        self.obstacle = ""  # the last thing that kept a file from going
        self._root, self._removals = root, removals

    def delete(self, entries: list[int], by: Remover) -> bool:
        """False if any is stuck. One with a locked folder keeps all its files."""
        if not entries:
            return True
        files = self._removals.files_of(entries)
        folders = {_folder_of(file) for each in files.values() for file in each}
        locked = set(filter(self._is_locked, folders))
        free = [entry for entry in entries if locked.isdisjoint(map(_folder_of, files[entry]))]
        with unless_full():  # such a disk has no room even for these marks, and must be freed
            self._removals.pass_over(locked)
            self._removals.doom(free)
        doomed_files = [file for entry in free for file in files[entry]]
        left = self.unlink(doomed_files, by)
        gone = {entry for entry in free if left.isdisjoint(files[entry])}
        self._removals.conclude(gone, set(entries) - gone, folders - locked)
        return len(gone) == len(entries)

    def unlink(self, files: Iterable[StoredFile], by: Remover) -> set[StoredFile]:
        """Returns those that are still there."""
        ours = tuple(file for file in files if parse_name(file.path))
        if ours:
            self.removing.send(Removal(by, ours))
        left = set()
        for file in ours:
            try:
                (self._root / file.path).unlink()
            except (FileNotFoundError, NotADirectoryError):
                pass
            except OSError as error:
                if error.errno == errno.EROFS:
                    raise
                self.obstacle = f"{file.path}: {error.strerror}"
                left.add(file)
        for folder in sorted(set(map(_folder_of, ours))):
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                durable.sync(self._root / folder)
            with suppress(OSError):
                (self._root / folder).rmdir()  # only if it is empty
        return left

    def _is_locked(self, folder: str) -> bool:
        if is_writable(self._root / folder):
            return False
        with suppress(OSError):
            if not (self._root / folder).is_dir():
                return False
        self.obstacle = f"{folder} is read-only"
        return True


def _folder_of(file: StoredFile) -> str:
    return file.path.rpartition("/")[0]
