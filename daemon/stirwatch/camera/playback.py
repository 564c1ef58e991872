"""Plays a file or the demo in real time, as a camera would deliver it."""

import itertools
import threading
import time
from collections.abc import Iterable

from stirwatch.camera.backlog import Backlog
from stirwatch.model.clock import Clock
from stirwatch.model.video import Packet, Receive, Sound
from stirwatch.settings.root import Settings

_BRIEF_S = 0.5  # short enough to sleep through, which is cheaper than a wait that can be ended


def play(
    settings: Settings, clock: Clock, backlog: Backlog, receive: Receive, stopping: threading.Event
) -> None:
    """It waits for analysis, so the events are those that `scan` finds."""
    started_s = None
    for item in _packets(settings):
        if isinstance(item, Packet):
            now_s = time.monotonic()
            started_s = now_s if started_s is None else started_s
            early_s = started_s + item.offset_s - now_s
            if early_s > _BRIEF_S:
                stopping.wait(early_s)
            elif early_s > 0:
                time.sleep(early_s)
            while backlog.is_full(item) and not stopping.wait(0.02):
                backlog.wake()
            clock.advance(item.offset_s)
        if stopping.is_set():
            return
        receive(item)


def _packets(settings: Settings) -> Iterable[Packet | Sound]:
    if settings.source.path is None:
        from stirwatch.camera.demo import Demo

        return Demo().packets()
    from stirwatch.camera.file import FileSource

    file = FileSource(settings.source.path, settings, with_sound=settings.recording.audio)
    rounds = itertools.count() if settings.source.loop else range(1)
    return (item for _ in rounds for item in file.packets())
