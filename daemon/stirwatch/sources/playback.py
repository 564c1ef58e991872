"""Plays a source that could go faster in real time, as a camera would deliver it."""

import threading
import time
from collections.abc import Callable, Generator, Iterable

from stirwatch.frames import Frame


class Playback:
    def __init__(self, frames: Callable[[], Iterable[Frame]], stopping: threading.Event) -> None:
        self._frames = frames
        self._stopping = stopping

    def frames(self) -> Generator[Frame, None, None]:
        """No frame is skipped when analysis is slow, so the events are those that `scan` finds."""
        started_s = None
        for frame in self._frames():
            now_s = time.monotonic()
            started_s = now_s if started_s is None else started_s
            if self._stopping.wait(max(0.0, started_s + frame.offset_s - now_s)):
                return
            yield frame
