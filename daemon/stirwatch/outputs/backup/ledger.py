"""How far the copying has got, as spans of `seq`. It is kept in the storage folder, with the log.

It only saves work: without it every stored file is looked for at the destination, and none is
copied twice.
"""

import hashlib
import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from stirwatch.model.archive import Archive

_STATE = "backup"


class _Saved(msgspec.Struct):
    destination: str  # a digest, since `backup.to` may hold a password
    token: str
    first_seq: int
    mount_points: list[str] = []
    # By kind, the spans (after, through] in which no record has a file still to copy.
    settled: dict[str, list[tuple[int, int]]] = {}


class Ledger:
    """Safe on any thread."""

    def __init__(self, archive: Archive, to: str, next_seq: int) -> None:
        self._archive, self._lock = archive, threading.Lock()
        destination = hashlib.sha256(to.encode()).hexdigest()[:12]
        self._saved = saved = _Saved(destination, secrets.token_hex(4), next_seq)
        with suppress(msgspec.DecodeError, UnicodeError):
            stored = msgspec.json.decode(archive.load_state(_STATE) or b"", type=_Saved)
            if stored.destination == destination and stored.token.isalnum():
                self._saved = saved = stored
        # If the log has been lost, numbers that were settled are about to be used again.
        saved.first_seq = min(saved.first_seq, next_seq)
        for spans in saved.settled.values():
            spans[:] = [(a, min(b, next_seq - 1)) for a, b in spans if a < next_seq - 1]

    @property
    def token(self) -> str:
        """Tells this camera's temporary files from another's."""
        return self._saved.token

    @property
    def first_seq(self) -> int:
        """Of the first record since this destination was set."""
        return self._saved.first_seq

    @property
    def mount_points(self) -> list[str]:
        """Those that the destination has been seen under."""
        return self._saved.mount_points

    def note_mount_points(self, points: Iterable[str]) -> None:
        if new := set(points) - set(self.mount_points):
            self._saved.mount_points = sorted({*self.mount_points, *new})
            self.save()

    def settled_through(self, kind: str) -> int:
        return next((b for a, b in self._saved.settled.get(kind, ()) if a == 0), 0)

    def is_settled(self, kind: str, seq: int) -> bool:
        return any(a < seq <= b for a, b in self._saved.settled.get(kind, ()))

    def settle(self, kind: str, after: int, through: int) -> None:
        if through <= after:
            return
        with self._lock:
            apart = []
            for a, b in self._saved.settled.get(kind, ()):
                if b < after or through < a:
                    apart.append((a, b))
                else:
                    after, through = min(a, after), max(b, through)
            self._saved.settled[kind] = sorted([*apart, (after, through)])

    def save(self) -> None:
        with self._lock:
            self._archive.save_state(_STATE, msgspec.json.encode(self._saved))
