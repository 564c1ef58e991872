"""Chooses the first `seq` of a run, so that none that anyone has heard is used again.

Normally that is the one after the log's last. But records are announced before they are durable,
so where some may have been lost, numbering leaps past them.
"""

import logging
from contextlib import suppress
from pathlib import Path

import msgspec

from stirwatch.storage.durable import write_atomically

log = logging.getLogger(__name__)

LEAP = 100_000
STORAGE_FORMAT = 1
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Run(msgspec.Struct, frozen=True):
    """state/run.state: written at the start, and again after a clean stop."""

    format: int = STORAGE_FORMAT
    boot: str = ""  # empty once the run has ended with its log durable
    first_seq: int = 1

    @classmethod
    def decode(cls, stored: bytes | None) -> "Run":
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(stored or b"{}", type=cls)
        return cls(boot="unknown")

    def following(self, last_seq: int, noted_seq: int) -> "Run":
        boot = BOOT_ID.read_text().strip()
        first_seq = max(last_seq + 1, noted_seq + 1, self.first_seq)
        if self.boot not in ("", boot):
            first_seq += LEAP
            log.warning("the last run ended with the power: numbering goes on from %d", first_seq)
        return Run(STORAGE_FORMAT, boot, first_seq)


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
