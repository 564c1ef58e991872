"""One connection to a camera, run on a thread of its own because any driver call may hang."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from stirwatch.model.errors import SourceError
from stirwatch.model.stats import Stats
from stirwatch.model.video import Frame, Packet

MAX_CARRIED_PACKETS = 300


class CameraAwayError(SourceError):
    """A failure that may pass by itself, so that even the first attempt is repeated."""


class Camera(Protocol):
    name: str  # safe to show
    granted: str  # the formats really in use, once it has opened
    backlog: int  # frames that may wait for the pipeline
    blocks_for_s: float  # the longest that `run` may rightly take to notice `closing`

    def run(self, feed: "Feed") -> None:
        """Open, `put` frames until `feed.closing` is set, and close. Raises SourceError."""


class Delivery(Struct, frozen=True):
    frame: Frame
    release: Callable[[], None]  # gives the frame's memory back to the camera


class Feed:
    def __init__(self, camera: Camera, stats: Stats) -> None:
        self.closing = threading.Event()
        self._camera = camera
        self._stats = stats
        self._waiting: deque[Delivery] = deque()
        self._carried: list[Packet] = []
        self._changed = threading.Condition()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)
        self._thread.start()

    def put(self, frame: Frame, release: Callable[[], None] = lambda: None) -> None:
        """Never waits: when the pipeline is behind, the oldest picture goes."""
        with self._changed:
            if self.closing.is_set():
                release()
                return
            if len(self._waiting) >= self._camera.backlog:
                self._drop_oldest()
            self._waiting.append(Delivery(frame, release))
            self._changed.notify()

    def fail(self, error: Exception) -> None:
        with self._changed:
            self._failure = self._failure or error
            self._changed.notify()

    def take(self, timeout_s: float) -> Delivery | None:
        """The oldest frame. After the last one, raises what ended the connection."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting or self._failure, timeout_s):
                return None
            if self._failure and not self._waiting:
                raise self._failure
            delivery = self._waiting.popleft()
            if not self._carried:
                return delivery
            packets, self._carried = [*self._carried, *delivery.frame.packets], []
        return replace(delivery, frame=replace(delivery.frame, packets=packets))

    def close(self, wait_s: float) -> bool:
        """True once the camera has really closed. May be called again."""
        with self._changed:
            self.closing.set()
            while self._waiting:
                self._waiting.popleft().release()
        self._thread.join(wait_s)
        return not self._thread.is_alive()

    def _drop_oldest(self) -> None:
        """Its packets go on with the next frame, since later ones can't be decoded without."""
        dropped = self._waiting.popleft()
        dropped.release()
        self._stats.drop("camera_frames")
        for packet in dropped.frame.packets:
            if packet.keyframe and len(self._carried) > MAX_CARRIED_PACKETS:
                self._stats.drop("clip_frames", len(self._carried))
                self._carried.clear()
            self._carried.append(packet)

    def _run(self) -> None:
        try:
            self._camera.run(self)
            self.fail(CameraAwayError(f"{self._camera.name} ended its stream"))
        except Exception as error:
            self.fail(error)
