"""Numbers and stamps records, and hands them to every listener in `seq` order."""

import threading
import time
from collections import deque
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from msgspec.structs import replace

from stirwatch.records.base import Record
from stirwatch.records.motion import MotionStart
from stirwatch.signals import Signal

R = TypeVar("R", bound=Record)


class Bus:
    def __init__(self, camera: str) -> None:
        self.camera = camera
        self.next_seq = 1  # storage moves it past the log's end before anything is published
        self.offset_s = 0.0  # of the newest frame; the pipeline advances it
        self.wall_clock: Callable[[], float] = time.time
        self._records: Signal[Record] = Signal()
        self._undelivered: deque[Record] = deque()
        self.lock = threading.RLock()

    def subscribe(
        self, listener: Callable[[Record], object], first: bool = False
    ) -> Callable[[], None]:
        """The listener runs on the publisher's thread under the bus's lock: only enqueue."""
        return self._records.subscribe(listener, first)

    def publish(self, record: R) -> R:
        """Send a record from any thread. Returns it with its `seq`, `camera` and times."""
        with self.lock:
            record = self._stamp(record)
            self._undelivered.append(record)
            # A listener may itself publish: its record waits until everyone has had this one.
            if len(self._undelivered) == 1:
                self._deliver()
            return record

    def _deliver(self) -> None:
        try:
            while self._undelivered:
                self._records.send(self._undelivered[0])
                self._undelivered.popleft()
        finally:
            self._undelivered.clear()

    def _stamp(self, record: R) -> R:
        seq, self.next_seq = self.next_seq, self.next_seq + 1
        offset_s = self.offset_s if record.offset_s < 0 else record.offset_s
        when = record.time or rfc3339(self.wall_clock() - (self.offset_s - offset_s))
        own_id = {"event": seq} if isinstance(record, MotionStart) else {}
        return replace(
            record, seq=seq, camera=self.camera, time=when, offset_s=round(offset_s, 3), **own_id
        )


def rfc3339(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s).astimezone().isoformat(timespec="milliseconds")
