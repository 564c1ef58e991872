"""What a folder and a remote both offer, and the one way that a file is copied to either."""

import hashlib
import secrets
from pathlib import PurePosixPath
from typing import BinaryIO, Protocol

_MOST_NAMESAKES = 100


class Destination(Protocol):
    """Every call may hang. A failure is an OSError whose text holds no credential."""

    def prepare(self, temporary_prefix: str) -> bool:
        """Check that it is there, and remove this prefix's leftovers. False if some stay."""

    def add(self, file: BinaryIO, name: PurePosixPath, temporary: str) -> bool:
        """The file appears whole or not at all. False, with no change, if the name is taken."""

    def md5_of(self, name: PurePosixPath, size_bytes: int) -> str | None:
        """None if nothing has that name. `size_bytes` is about how much there is to read."""

    def abort(self) -> None:
        """From any thread: end the calls under way, where that can be done."""


def copy_once(
    destination: Destination,
    file: BinaryIO,
    name: PurePosixPath,
    temporary_prefix: str,
    *,
    is_new: bool,
) -> None:
    """Afterwards the file is there once: as `name`, or as NAME~2 if another file has that.

    One that isn't new may have arrived just before a failure, so it is looked for first.
    """
    size_bytes = file.seek(0, 2)

    def add() -> bool:
        # Never the same name twice: a server may still be working on an abandoned upload.
        file.seek(0)
        return destination.add(file, candidate, f"{temporary_prefix}{secrets.token_hex(4)}.part")

    for number in range(1, _MOST_NAMESAKES):
        candidate = name.with_stem(f"{name.stem}~{number}") if number > 1 else name
        found = None if is_new and number == 1 else destination.md5_of(candidate, size_bytes)
        if found is None:
            if add():
                return
            found = destination.md5_of(candidate, size_bytes)
        if found is None:
            break
        if found == md5(file):
            return
    raise OSError(f"the destination did not take {name}")


def md5(file: BinaryIO) -> str:
    file.seek(0)
    digest = hashlib.md5(usedforsecurity=False)
    while block := file.read(1 << 18):
        digest.update(block)
    return digest.hexdigest()
