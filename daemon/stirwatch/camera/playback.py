"""Plays a source that could go faster in real time, as a camera would deliver it."""

import threading
import time
from collections.abc import Callable, Generator, Iterable

from stirwatch.model.video import Frame

_BRIEF_S = 0.5  # short enough to sleep through, which is cheaper than a wait that can be ended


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
            early_s = started_s + frame.offset_s - now_s
            if early_s > _BRIEF_S:
                if self._stopping.wait(early_s):
                    return
            elif early_s > 0:
                time.sleep(early_s)
            yield frame
