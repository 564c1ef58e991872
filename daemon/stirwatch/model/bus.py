"""Numbers and stamps records, and hands them to every listener in `seq` order."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from stirwatch.model.clock import Clock, rfc3339
from stirwatch.model.records import MotionStart, Record
from stirwatch.model.signals import Signal

log = logging.getLogger(__name__)

R = TypeVar("R", bound=Record)


def _log_failure(error: Exception) -> None:
    log.error("a listener to the records failed", exc_info=error)


class Bus:
    """Listeners only enqueue. They run one at a time, on some publisher's thread, under no lock."""

    def __init__(
        self, camera: str, clock: Clock, on_failure: Callable[[Exception], None] = _log_failure
    ) -> None:
        self._camera, self._clock, self._on_failure = camera, clock, on_failure
        self._records: Signal[Record] = Signal()
        self._changed = threading.Condition()  # guards the three below
        self._next_seq = 1
        self._undelivered: deque[Record] = deque()
        self._deliverer: int | None = None

    @property
    def next_seq(self) -> int:
        return self._next_seq

    def number_from(self, seq: int) -> None:
        """Go on from there, if that is further: as past the end of a stored log."""
        with self._changed:
            self._next_seq = max(self._next_seq, seq)

    def subscribe(
        self, listener: Callable[[Record], object], first: bool = False
    ) -> Callable[[], None]:
        def guarded(record: Record) -> None:
            try:
                listener(record)
            except Exception as error:
                self._on_failure(error)

        return self._records.subscribe(guarded, first)

    def publish(self, record: R) -> R:
        """Send a record from any thread. Returns it with its `seq`, `camera` and times."""
        record = self.post(record)
        self.deliver()
        return record

    def post(self, record: R) -> R:
        """Only give it its place in the order: for a caller under a lock, who delivers after."""
        now_s = self._clock.now_s()
        offset_s = now_s if record.offset_s < 0 else record.offset_s
        when = record.time or rfc3339(self._clock.unix_s(offset_s))
        record = replace(record, camera=self._camera, time=when, offset_s=round(offset_s, 3))
        with self._changed:
            seq, self._next_seq = self._next_seq, self._next_seq + 1
            own_id = {"event": seq} if isinstance(record, MotionStart) else {}
            self._undelivered.append(record := replace(record, seq=seq, **own_id))
        return record

    def deliver(self) -> None:
        """Returns once everyone has had what was posted, unless the caller is itself a listener."""
        with self._changed:
            if self._deliverer == threading.get_ident():
                return
            self._changed.wait_for(lambda: self._deliverer is None)
            self._deliverer = threading.get_ident()
        try:
            while self._undelivered:
                self._records.send(self._undelivered.popleft())
        finally:
            with self._changed:
                self._deliverer = None
                self._changed.notify()
