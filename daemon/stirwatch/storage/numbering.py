"""Chooses the first `seq` of a run, so that none that anyone has heard is used again.

Normally that is the one after the log's last. But records are announced before they are durable,
so where some may have been lost, numbering leaps past them.
"""

import logging
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, ClassVar

import msgspec
from msgspec.structs import replace

from stirwatch.storage.durable import write_atomically

log = logging.getLogger(__name__)

LEAP = 100_000
STORAGE_FORMAT = 2
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def this_boot() -> str:
    return BOOT_ID.read_text().strip()


class Run(msgspec.Struct, frozen=True):
    """state/run.state: written at the start, and again after a clean stop."""

    UNKNOWN_BOOT: ClassVar = "unknown"

    format: int = STORAGE_FORMAT
    boot: str = ""  # empty once the run has ended with its log durable
    first_seq: int = 1
    unix_s: Annotated[float, msgspec.Meta(ge=0, lt=2**36)] = 0.0  # when this was written
    check: int | None = None  # tells a later format from a damaged one; format 1 had none

    @classmethod
    def decode(cls, stored: bytes | None) -> "Run":
        with suppress(ValueError, msgspec.DecodeError):
            run = msgspec.json.decode(b"{}" if stored is None else stored, type=cls)
            if run.check in (None, run._right_check()):
                return run
        return cls(boot=cls.UNKNOWN_BOOT)

    def encode(self) -> bytes:
        return msgspec.json.encode(replace(self, unix_s=time.time(), check=self._right_check()))

    def following(self, last_seq: int, noted_seq: int) -> "Run":
        first_seq = max(last_seq + 1, noted_seq + 1, self.first_seq)
        if self.boot not in ("", this_boot()):
            first_seq += LEAP
            log.warning("the last run ended with the power: numbering goes on from %d", first_seq)
        return Run(STORAGE_FORMAT, this_boot(), first_seq)

    def _right_check(self) -> int:
        return zlib.crc32(b"%d %d" % (self.format, self.first_seq))


class SeqNote:
    """A number beside the socket, in memory on a real board, kept only while the log is stuck."""

    _AHEAD = 1000

    def __init__(self, path: Path) -> None:
        self._path = path
        self.seq = 0
        with suppress(OSError, ValueError):
            self.seq = int(path.read_bytes())

    def cover(self, seq: int) -> None:
        if seq + self._AHEAD // 2 > self.seq:
            with suppress(OSError):
                write_atomically(self._path, b"%d\n" % (seq + self._AHEAD))
                self.seq = seq + self._AHEAD

    def discard(self) -> None:
        if self.seq:
            with suppress(OSError):
                self._path.unlink(missing_ok=True)
                self.seq = 0
