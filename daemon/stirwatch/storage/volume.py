"""The storage folder: its lock, and whether it is still the one that was opened."""

import errno
import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from stirwatch.model.mounts import FSTAB, MOUNTED, listed_in
from stirwatch.storage import durable
from stirwatch.storage.layout import FOLDERS

log = logging.getLogger(__name__)

_BLOCK_BYTES = 4096


def size_on_disk(path: Path | str) -> int | None:
    """None if there is no such file."""
    try:
        return -(-os.stat(path).st_size // _BLOCK_BYTES) * _BLOCK_BYTES  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return None


@contextmanager
def unless_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise


class Volume:
    """Every failure is an OSError whose text names the cause."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._folders = [root / name for name in FOLDERS]
        self._lock: int | None = None
        self._set_aside: set[str] = set()
        self._identity: os.stat_result | None = None
        self._mount_points = listed_in(FSTAB, root) | listed_in(MOUNTED, self.root)

    def attach(self) -> None:
        """Create and lock the folder, unless a disk that should hold it is missing."""
        if missing := self._mount_points - listed_in(MOUNTED, self.root):
            raise OSError(errno.ENODEV, f"nothing is mounted on {max(missing)}")
        self.root.parent.mkdir(parents=True, exist_ok=True)
        durable.make_folder(self.root)
        self.release()
        # The folder itself is the lock: there is no file to go stale.
        lock = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            os.close(lock)
            raise OSError(errno.EBUSY, "another Stirwatch is using it") from error
        self._lock, self._identity = lock, os.fstat(lock)
        self._mount_points |= listed_in(MOUNTED, self.root)

    def release(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
        self._lock = self._identity = None

    def is_attached(self) -> bool:
        identity = self._identity
        with suppress(FileNotFoundError):
            return identity is not None and os.path.samestat(identity, self.root.stat())
        return False

    def check(self) -> bool:
        """Writes only if something is missing. True if so: what was known is then stale."""
        changed = not self.is_attached()
        if changed:
            self.release()  # so that the system can let go of a disk that was pulled out
            self.attach()
        if os.statvfs(self.root).f_flag & os.ST_RDONLY:
            raise OSError(errno.EROFS, "the file system is read-only")
        for folder in self._folders:
            changed |= durable.make_folder(folder)
        return changed

    def set_aside(self, name: str) -> None:
        """Replace a folder whose files can't be replaced with an empty one, once in a run."""
        if name in self._set_aside:  # so the fault is not with what was in it
            raise PermissionError(errno.EACCES, f"{name}/ can't be written")
        names = (self.root / f"{name}.locked{number}" for number in count(1))
        aside = next(path for path in names if not path.exists())
        (self.root / name).rename(aside)
        self._set_aside.add(name)
        log.warning("%s can't be written: it is now %s, and may be deleted", name, aside)
        durable.make_folder(self.root / name)

    def free_bytes(self) -> int:
        """What an ordinary user may take."""
        facts = os.statvfs(self.root)
        return facts.f_bavail * facts.f_frsize
