"""A thread that sends one sort of thing, so that a snapshot never waits behind a video."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import BinaryIO, Protocol

from stirwatch.outputs.backup.destination import Destination, copy_once

log = logging.getLogger(__name__)

FIRST_PAUSE_S, LONGEST_PAUSE_S = 1.0, 30.0


class Send(Protocol):
    def __call__(self, file: BinaryIO, name: PurePosixPath, *, is_new: bool) -> None: ...


class Cargo(Protocol):
    def send_next(self, send: Send, *, is_retry: bool) -> float | None:
        """Returns how soon to be asked again; None for only when the lane is woken."""


class Lane:
    def __init__(
        self,
        name: str,
        cargo: Cargo,
        destination: Destination,
        token: str,
        on_change: Callable[[], None],
    ) -> None:
        self.failure: str | None = None  # only once a second try has failed too
        self._cargo, self._destination, self._on_change = cargo, destination, on_change
        self._temporary_prefix = f".stirwatch-{token}-{name}-"
        self._failures = self._untidy_tries = 0
        self._is_closing = False
        self._woken = threading.Event()
        # A daemon thread, so that one stuck in a share can't hold up the exit.
        self._thread = threading.Thread(target=self._run, name=f"backup {name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        """Ask it to end once it has nothing to send, or at its next failure."""
        self._is_closing = True
        self._woken.set()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _run(self) -> None:
        is_prepared = False
        while True:
            self._woken.clear()
            is_closing, began_s = self._is_closing, time.monotonic()
            try:
                if not is_prepared:
                    is_tidy = self._destination.prepare(self._temporary_prefix)
                    self._untidy_tries = 0 if is_tidy else self._untidy_tries + 1
                    is_prepared = True
                pause_s = self._cargo.send_next(self._send, is_retry=self._failures > 0)
                self._failures, self.failure = 0, None
                if pause_s is None and self._untidy_tries:  # ever more rarely: it may never work
                    pause_s, is_prepared = FIRST_PAUSE_S * 2.0 ** min(self._untidy_tries, 16), False
            except Exception as error:
                if self._is_closing:
                    return
                # An upload that fails near its end, again and again, mustn't fill the link.
                wasted_s = time.monotonic() - began_s if is_prepared and self._failures else 0.0
                pause_s = max(self._note_failure(error), 4 * wasted_s)
                is_prepared = False
            self._on_change()
            if is_closing and pause_s != 0:
                return
            self._woken.wait(pause_s)

    def _send(self, file: BinaryIO, name: PurePosixPath, *, is_new: bool) -> None:
        copy_once(self._destination, file, name, self._temporary_prefix, is_new=is_new)

    def _note_failure(self, error: Exception) -> float:
        """Returns the pause before the next try."""
        if not isinstance(error, OSError) and not self._failures:
            log.error("the backup failed", exc_info=error)
        self._failures += 1
        if self._failures > 1:
            self.failure = str(error)
        return min(LONGEST_PAUSE_S, FIRST_PAUSE_S * 2.0 ** min(self._failures - 1, 20))
