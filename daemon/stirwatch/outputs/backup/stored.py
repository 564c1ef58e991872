"""A lane's cargo: finished files, from the backlog."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from stirwatch.outputs.backup.backlog import Backlog, Kind, Waiting
from stirwatch.outputs.backup.lane import Send

_SAVE_EVERY_S = 10.0  # while catching up, to spare the card


class StoredFiles:
    def __init__(
        self,
        kinds: Sequence[Kind],
        backlog: Backlog,
        root: Path,
        on_gone: Callable[[Waiting], None],
    ) -> None:
        self._kinds, self._backlog, self._root, self._on_gone = kinds, backlog, root, on_gone
        self._save_due_s: float | None = None

    def send_next(self, send: Send, *, is_retry: bool) -> float | None:
        waiting = self._backlog.take(self._kinds)
        if waiting:
            try:
                self._send(waiting, send)
            except Exception:
                # The destination has just answered, so the fault may be this file's: too large
                # for the server, say. The others go first.
                self._backlog.put_back(waiting, set_aside=is_retry)
                raise
            self._backlog.settle(waiting)
            self._save_due_s = self._save_due_s or time.monotonic() + _SAVE_EVERY_S
        if self._save_due_s and (not waiting or time.monotonic() > self._save_due_s):
            self._backlog.save()
            self._save_due_s = None
        return 0.0 if waiting else None

    def _send(self, waiting: Waiting, send: Send) -> None:
        try:
            file = (self._root / waiting.path).open("rb")
        except FileNotFoundError:
            if not (self._root / PurePosixPath(waiting.path).parts[0]).is_dir():
                raise OSError("the storage folder is away") from None
            self._on_gone(waiting)
            return
        with file:
            send(file, waiting.name, is_new=waiting.is_new)
