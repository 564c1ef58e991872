"""The storage folder: its lock, and whether it is still the one that was opened."""

import errno
import fcntl
import os
import re
from contextlib import suppress
from pathlib import Path

from stirwatch.storage import durable
from stirwatch.storage.layout import FOLDERS

FSTAB = Path("/etc/fstab")
_MOUNTS = Path("/proc/self/mounts")


class Volume:
    """Every failure is an OSError whose text names the cause."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._folders = [root / name for name in FOLDERS]
        self._lock: int | None = None
        self._identity: os.stat_result | None = None
        self._mount_points = self._listed_in(FSTAB) | self._listed_in(_MOUNTS)

    def attach(self) -> None:
        """Create and lock the folder, unless a disk that should hold it is missing."""
        if missing := self._mount_points - self._listed_in(_MOUNTS):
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
        self._mount_points |= self._listed_in(_MOUNTS)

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

    def free_bytes(self) -> int:
        """What an ordinary user may take."""
        facts = os.statvfs(self.root)
        return facts.f_bavail * facts.f_frsize

    def _listed_in(self, table: Path) -> set[Path]:
        """The mount points in an fstab-like table that are at or above the folder."""
        try:
            rows = [line.split() for line in os.fsdecode(table.read_bytes()).splitlines()]
        except FileNotFoundError:
            return set()
        listed = {
            Path(re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), row[1]))
            for row in rows
            if len(row) > 2 and not row[0].startswith("#")
        }
        real = self.root.resolve()
        return listed & {real, *real.parents} - {Path("/")}
