"""A destination that is a folder: a USB disk or a mounted share. It is never created."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from stirwatch.model import mounts
from stirwatch.outputs.backup.destination import md5
from stirwatch.outputs.backup.ledger import Ledger


class Folder:
    def __init__(self, path: Path, ledger: Ledger) -> None:
        self._path, self._ledger = path, ledger

    def prepare(self, temporary_prefix: str) -> bool:
        with self._held() as root:
            if not os.access(root, os.W_OK):
                raise OSError(
                    errno.EACCES, "this user, or the service's sandbox, can't write to it"
                )
            for leftover in root.glob(f"{temporary_prefix}*"):
                with suppress(OSError):
                    leftover.unlink()
            return not any(root.glob(f"{temporary_prefix}*"))

    def add(self, file: BinaryIO, name: PurePosixPath, temporary: str) -> bool:
        with self._held() as root:
            try:
                with (root / temporary).open("xb") as copy:
                    shutil.copyfileobj(file, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                is_added = _give_free_name(root / temporary, root / name)
            finally:
                (root / temporary).unlink(missing_ok=True)
            for folder in name.parents:
                _sync(root / folder)
            return is_added

    def md5_of(self, name: PurePosixPath, size_bytes: int) -> str | None:
        with self._held() as root, suppress(FileNotFoundError), (root / name).open("rb") as file:
            return md5(file)
        return None

    def abort(self) -> None:
        """A call into a file system can't be ended."""

    @contextmanager
    def _held(self) -> Iterator[Path]:
        """A path that stays on the folder's disk, even if that is unmounted meanwhile."""
        try:
            descriptor = os.open(self._path, os.O_RDONLY | os.O_DIRECTORY)
            try:
                self._check_mounts()
                if not os.path.samestat(os.fstat(descriptor), self._path.stat()):
                    raise OSError(errno.ESTALE, "it was being mounted")
                yield Path(f"/proc/self/fd/{descriptor}")
            finally:
                os.close(descriptor)
        except OSError as error:
            raise OSError(f"{self._path}: {error.strerror}") from error

    def _check_mounts(self) -> None:
        real = self._path.resolve()
        seen = {Path(point) for point in self._ledger.mount_points} & {real, *real.parents}
        mounted = mounts.listed_in(mounts.MOUNTED, real)
        if missing := (mounts.listed_in(mounts.FSTAB, real) | seen) - mounted:
            raise OSError(errno.ENODEV, f"nothing is mounted on {max(missing)}")
        # Not those that only systemd's sandbox makes, which come and go with the unit's settings.
        self._ledger.note_mount_points([str(point) for point in mounted if point.is_mount()])


def _give_free_name(file: Path, name: Path) -> bool:
    try:
        name.hardlink_to(file)  # unlike a rename, it never replaces
    except OSError:  # the name is taken; or this is FAT, or a share that has no links
        if os.path.lexists(name):
            return False
        file.rename(name)
    return True


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some shares can't sync a folder
            raise
    finally:
        os.close(descriptor)
