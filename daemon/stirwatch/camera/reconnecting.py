"""Turns a camera that comes and goes into one stream of frames and gaps."""

import threading
import time
from collections.abc import Generator

from stirwatch.camera.feed import Camera, CameraAwayError, Delivery, Feed
from stirwatch.model.errors import SourceError
from stirwatch.model.problems import Problems
from stirwatch.model.stats import Stats
from stirwatch.model.video import Frame, Gap, shifted

PROBLEM = "camera_lost"
TICK_S = 0.25
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 4.0
# Opening takes longer than a frame: sensors settle, and decoders wait for a keyframe.
OPENING_TIMEOUTS = 3
CLOSING_GRACE_S = 3.0
CLOSE_AT_EXIT_S = 2.0


class ReconnectingSource:
    """Raises SourceError only where waiting is no cure: for a first attempt that is refused
    outright, and for a camera that can't be closed, which takes a new process."""

    def __init__(
        self,
        camera: Camera,
        timeout_s: float,
        problems: Problems,
        stats: Stats,
        stopping: threading.Event,
    ) -> None:
        self._camera = camera
        self._timeout_s = timeout_s
        self._problems = problems
        self._stats = stats
        self._stopping = stopping
        self._lost = False
        self._retry_s = FIRST_RETRY_S
        self._offset_s = 0.0  # of the last frame or gap
        self._offset_at_s: float | None = None  # when that was; None before the first frame

    def frames(self) -> Generator[Frame | Gap, None, None]:
        while not self._stopping.is_set():
            feed = Feed(self._camera, self._stats)
            try:
                yield from self._deliver(feed)
            except SourceError as error:
                first_attempt = self._offset_at_s is None and not self._lost
                if first_attempt and not isinstance(error, CameraAwayError):
                    raise
                self._lost = True
                self._problems.report(PROBLEM, str(error))
                yield from self._close_and_back_off(feed)
            finally:
                feed.close(0 if self._lost else CLOSE_AT_EXIT_S)

    def _deliver(self, feed: Feed) -> Generator[Frame | Gap, None, None]:
        delivery = yield from self._wait(feed, OPENING_TIMEOUTS * self._timeout_s)
        shift_s = float("inf")
        opened_s = time.monotonic()
        while delivery:
            if self._lost:
                self._lost = False
                self._problems.clear(PROBLEM)
                self._stats.count("reconnections")
            # Follow the camera's own clock, except across a reconnection or a jump in it.
            offset_s = delivery.frame.offset_s + shift_s
            if not 0 <= offset_s - self._offset_s <= self._elapsed_s() + self._timeout_s:
                offset_s = self._offset_s + self._elapsed_s()
                shift_s = offset_s - delivery.frame.offset_s
            frame = shifted(delivery.frame, shift_s)
            self._offset_s, self._offset_at_s = frame.offset_s, time.monotonic()
            if self._offset_at_s - opened_s > LONGEST_RETRY_S:
                self._retry_s = FIRST_RETRY_S
            try:
                yield frame
            finally:
                delivery.release()
            delivery = yield from self._wait(feed, self._timeout_s)

    def _wait(self, feed: Feed, timeout_s: float) -> Generator[Gap, None, Delivery | None]:
        """The next frame, or None if the daemon is stopping."""
        deadline_s = time.monotonic() + timeout_s
        while not self._stopping.is_set():
            if delivery := feed.take(TICK_S):
                return delivery
            if time.monotonic() > deadline_s:
                raise CameraAwayError(
                    f"{self._camera.name} sent no picture for {timeout_s:g} s: "
                    "check its cable, power and network"
                )
            if self._lost:
                yield self._gap()
        return None

    def _close_and_back_off(self, feed: Feed) -> Generator[Gap, None, None]:
        started_s = time.monotonic()
        while not self._stopping.is_set():
            closed = feed.close(0)
            yield self._gap()
            waited_s = time.monotonic() - started_s
            if closed and waited_s >= self._retry_s:
                break
            if not closed and waited_s > self._camera.blocks_for_s + CLOSING_GRACE_S:
                raise SourceError(f"{self._camera.name} hangs and can't be closed: restart needed")
            self._stopping.wait(TICK_S)
        self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)

    def _gap(self) -> Gap:
        if self._offset_at_s is not None:
            self._offset_s, self._offset_at_s = self._offset_s + self._elapsed_s(), time.monotonic()
        return Gap(self._offset_s)

    def _elapsed_s(self) -> float:
        return 0.0 if self._offset_at_s is None else time.monotonic() - self._offset_at_s
