"""Keeps one of a camera's streams connected.

Each connection runs on a thread of its own, because any driver call may hang. The link's thread
only waits, and so can always notice.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable
from typing import Protocol

from msgspec.structs import replace

from stirwatch.camera.timeline import LiveTimeline
from stirwatch.model.clock import Clock
from stirwatch.model.errors import SourceError
from stirwatch.model.video import Packet, Receive, Sound

FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 4.0
OPENING_TIMEOUTS = 3  # opening takes longer than a frame: sensors settle, and servers start up
LONGEST_KEYFRAME_WAIT_S = 120.0
CLOSING_GRACE_S = 3.0
CLOSE_AT_EXIT_S = 2.0


class CameraAwayError(SourceError):
    """A failure that may pass by itself, so that even the first attempt is repeated."""


class CameraHangsError(SourceError):
    """Only a new process can open it again."""


class Device(Protocol):
    name: str  # safe to show
    granted: str  # the formats really in use, once it has opened
    blocks_for_s: float  # the longest that `run` may rightly take to notice `closing`

    def run(self, connection: "Connection") -> None:
        """Open, `put` packets until `connection.closing` is set, and close. Raises SourceError."""


class Connection:
    """What a device is given. It puts packets with the times of its `timeline`."""

    def __init__(self, clock: Clock, receive: Receive, changed: threading.Event) -> None:
        self.closing = threading.Event()
        self.failure: Exception | None = None
        self.video_at_s: float | None = None  # time.monotonic() at the last packet
        self.data_at_s = -math.inf  # and at the last video of any sort
        self._clock, self._receive, self._changed = clock, receive, changed
        self._opened_s = time.monotonic()

    def timeline(self) -> LiveTimeline:
        def earliest_s() -> float:
            # A camera may begin with what it kept from before, which would overlap the last run.
            origin_s = self._clock.origin_s
            return -math.inf if origin_s is None else max(origin_s, self._opened_s - FIRST_RETRY_S)

        return LiveTimeline(time.monotonic, earliest_s)

    def put(self, item: Packet | Sound) -> None:
        if self.closing.is_set():
            return
        self._receive(replace(item, offset_s=self._clock.offset_of(item.offset_s)))
        if isinstance(item, Packet):
            is_first, self.video_at_s = self.video_at_s is None, time.monotonic()
            if is_first:
                self._changed.set()

    def pass_on(self, items: Iterable[Packet | Sound]) -> None:
        for item in items:
            if self.closing.is_set():
                return
            self.put(item)

    def note_data(self) -> None:
        self.data_at_s = time.monotonic()

    def fail(self, error: Exception) -> None:
        self.failure = self.failure or error
        self._changed.set()


class Link:
    def __init__(
        self,
        device: Device,
        timeout_s: float,
        clock: Clock,
        receive: Receive,
        report: Callable[[SourceError | None], None],
    ) -> None:
        """`report` hears why there is no video, and None when it comes."""
        self.device = device
        self._timeout_s, self._clock, self._receive, self._report = (
            timeout_s,
            clock,
            receive,
            report,
        )
        self._changed, self._stopping = threading.Event(), threading.Event()
        self._is_reopening = False

    def reopen(self) -> None:
        """For settings that are read on opening."""
        self._is_reopening = True
        self._changed.set()

    def stop(self) -> None:
        self._stopping.set()
        self._changed.set()

    def run(self) -> None:
        """Until `stop`. Raises CameraHangsError."""
        retry_s = FIRST_RETRY_S
        while not self._stopping.is_set():
            opened_s, self._is_reopening = time.monotonic(), False
            connection = Connection(self._clock, self._receive, self._changed)
            thread = threading.Thread(
                target=self._read, args=[connection], name="camera", daemon=True
            )
            thread.start()
            try:
                self._watch(connection, opened_s)
            except SourceError as error:
                connection.closing.set()
                self._report(error)
            finally:
                connection.closing.set()
            self._wait_until_closed(thread)
            if (connection.video_at_s or 0) - opened_s > LONGEST_RETRY_S:
                retry_s = FIRST_RETRY_S
            if not self._is_reopening:
                self._stopping.wait(retry_s)
                retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def _read(self, connection: Connection) -> None:
        try:
            self.device.run(connection)
            connection.fail(CameraAwayError(f"{self.device.name} ended its stream"))
        except Exception as error:
            connection.fail(error)

    def _watch(self, connection: Connection, opened_s: float) -> None:
        is_up = False
        while True:
            self._changed.clear()
            if self._stopping.is_set() or self._is_reopening:
                return
            if connection.video_at_s is not None and not is_up:
                is_up = True
                self._report(None)
            if connection.failure:
                raise connection.failure
            self._changed.wait(self._patience_s(connection, opened_s))

    def _patience_s(self, connection: Connection, opened_s: float) -> float:
        """How much longer to wait for video. Raises CameraAwayError when that has run out."""
        name, now_s, timeout_s = self.device.name, time.monotonic(), self._timeout_s
        if connection.video_at_s is None:
            timeout_s *= OPENING_TIMEOUTS
        if (left_s := (connection.video_at_s or opened_s) + timeout_s - now_s) > 0:
            return left_s
        if now_s - connection.data_at_s > self._timeout_s / 2:
            cure = "check its cable, power and network"
            raise CameraAwayError(f"{name} sent no picture for {timeout_s:g} s: {cure}")
        if connection.video_at_s is not None:
            raise CameraAwayError(f"{name} sends video of another kind than it began with")
        waiting = CameraAwayError(
            f"{name} sends video, but no keyframe yet: set its keyframe interval to 2 s or less"
        )
        if now_s - opened_s > LONGEST_KEYFRAME_WAIT_S:
            raise waiting
        self._report(waiting)
        return self._timeout_s

    def _wait_until_closed(self, thread: threading.Thread) -> None:
        deadline_s = time.monotonic() + self.device.blocks_for_s + CLOSING_GRACE_S
        while thread.is_alive():
            if self._stopping.is_set():
                thread.join(CLOSE_AT_EXIT_S)
                return
            if time.monotonic() > deadline_s:
                raise CameraHangsError(
                    f"{self.device.name} hangs and can't be closed: restart needed"
                )
            thread.join(0.25)
