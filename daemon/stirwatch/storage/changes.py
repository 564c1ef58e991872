"""Has the storage thread make a change that the owner asked for, while the caller waits."""

import errno
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeAlias

from stirwatch.model.archive import ChangeRefusedError
from stirwatch.model.records import Record

Change: TypeAlias = Callable[[], Record | None]  # returns the record that tells of it

_PATIENCE_S = 8.0


class Changes:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._asked: deque[tuple[Change, Future[None]]] = deque()

    def ask(self, change: Change) -> None:
        outcome: Future[None] = Future()
        self._asked.append((change, outcome))
        self._wake()
        try:
            outcome.result(_PATIENCE_S)
        except TimeoutError:
            how = "nothing was changed" if outcome.cancel() else "the change may yet be made"
            with suppress(ValueError):
                self._asked.remove((change, outcome))
            raise OSError(errno.ETIMEDOUT, f"the disk does not answer; {how}") from None

    def make_all(self, make: Callable[[Change], None]) -> None:
        while True:
            try:
                change, outcome = self._asked.popleft()
            except IndexError:
                return
            if outcome.set_running_or_notify_cancel():
                try:
                    make(change)
                    outcome.set_result(None)
                except (ChangeRefusedError, OSError) as error:
                    outcome.set_exception(error)
