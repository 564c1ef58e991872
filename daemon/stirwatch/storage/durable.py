"""The steps by which a file becomes durable.

Nothing here creates a missing parent, so no write can land under a bare mount point. No file stays
open for writing between steps, so the volume can be remounted read-only at any time.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FILE_MODE = 0o640
FOLDER_MODE = 0o750


@contextmanager
def opened(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, FILE_MODE)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def write_at(path: Path, position: int, data: bytes, *, durable: bool = True) -> None:
    """Write over or extend a file; position 0 creates it. Safe to repeat after a failure."""
    with opened(path, os.O_WRONLY | (0 if position else os.O_CREAT)) as descriptor:
        try:
            rest = memoryview(data)
            while rest:
                written = os.pwrite(descriptor, rest, position)
                rest, position = rest[written:], position + written
            if durable:
                os.fsync(descriptor)
        except OSError:
            with suppress(OSError):
                if not os.fstat(descriptor).st_size:
                    path.unlink()
            raise


def truncate(path: Path, size_bytes: int) -> None:
    os.truncate(path, size_bytes)
    sync(path)


def sync(path: Path) -> None:
    """Make a file's bytes, or a folder's names, durable."""
    with opened(path, os.O_RDONLY) as descriptor:
        os.fsync(descriptor)


def make_folder(path: Path) -> bool:
    """False if it was there already."""
    if path.is_dir():
        return False
    path.mkdir(FOLDER_MODE)
    sync(path.parent)
    return True


def move_into_place(temporary: Path, final: Path) -> None:
    """Give a synced file its final name. Safe to repeat after a failure."""
    make_folder(final.parent)
    if temporary.exists() or not final.exists():
        temporary.replace(final)
    sync(final.parent)


def write_atomically(final: Path, data: bytes, temporary: Path | None = None) -> None:
    """After any crash `final` is as it was before, or holds all of `data`."""
    temporary = temporary or final.with_name(final.name + ".part")
    temporary.unlink(missing_ok=True)
    write_at(temporary, 0, data)
    move_into_place(temporary, final)
