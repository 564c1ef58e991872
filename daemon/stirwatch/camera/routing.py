"""Sends each packet where it is needed, and makes do when one of two streams is lost.

Every packet goes to recording, on the camera's own thread, before anything is decoded. Analysis
gets the sub stream while there is one, and otherwise the main stream.
"""

import math
import threading
import time
from collections.abc import Callable
from typing import Protocol

from stirwatch.camera.backlog import Backlog
from stirwatch.camera.link import CameraAwayError
from stirwatch.camera.stills import Stills
from stirwatch.model.errors import SourceError
from stirwatch.model.problems import Problems
from stirwatch.model.stats import Stats
from stirwatch.model.video import Gap, Packet, Sound
from stirwatch.settings.source import SourceSettings

_SUB_TRUSTED_AFTER_S = 10.0  # going back to it means learning the scene again
# How far behind the camera a frame may be made, and still have its full picture.
_STILLS_S, _RAW_STILLS_S = 3.0, 1.5
_MAIN, _SUB = False, True


class Recording(Protocol):
    def add(self, item: Packet | Sound) -> None: ...

    def end_stream(self, is_sub: bool) -> None: ...


class Router:
    def __init__(
        self,
        source: SourceSettings,
        recording: Recording,
        backlog: Backlog,
        problems: Problems,
        stats: Stats,
        next_look_s: Callable[[], float],
        is_quiet: Callable[[], bool],
    ) -> None:
        is_pi = source.type == "picamera"  # whose two streams come and go together
        self._has_two_links = bool(source.analysis_url)
        self.analyses_sub = is_pi or self._has_two_links
        self.stills = Stills(_RAW_STILLS_S if is_pi else _STILLS_S) if self.analyses_sub else None
        self.is_lost = False
        self.latest: Packet | None = None  # of the main stream, if it has ever come
        self.main_frames = 0
        self._keyframes_s = 0.0, 0.0
        self._last_s = -1.0  # of the last packet of either stream
        self._recording, self._backlog, self._problems, self._stats = (
            recording,
            backlog,
            problems,
            stats,
        )
        self._next_look_s, self._is_quiet = next_look_s, is_quiet
        self._lock = threading.Lock()
        self._troubles: dict[bool, SourceError | None] = {}  # of each link that has reported
        self._sub_up_at_s = math.inf

    @property
    def keyframe_every_s(self) -> float:
        before_s, last_s = self._keyframes_s
        return max(last_s - before_s, self.latest.offset_s - last_s) if self.latest else 0.0

    def receive(self, item: Packet | Sound) -> None:
        began_s, is_sub = time.monotonic(), item.stream.is_sub
        self._recording.add(item)
        if isinstance(item, Sound):
            return
        with self._lock:
            self._last_s = item.offset_s
            if not is_sub:
                self._note_main(item)
            elif not self.main_frames:
                self.latest = item
            if is_sub and not self.analyses_sub and item.keyframe and self._may_return_to_sub():
                self._analyse(_SUB)
            if is_sub == self.analyses_sub:
                self._backlog.put(item)
                if item.offset_s >= self._next_look_s():
                    self._backlog.wake()
            self._stats.stages_s.buffer += time.monotonic() - began_s

    def report(self, is_sub: bool, trouble: SourceError | None) -> None:
        """From a link. Raises the trouble if it is a lone camera's refusal of the first attempt."""
        with self._lock:
            is_first = is_sub not in self._troubles
            has_fallen = bool(trouble) and not is_first and not self._troubles[is_sub]
            if (
                trouble
                and is_first
                and not (self._has_two_links or isinstance(trouble, CameraAwayError))
            ):
                raise trouble
            self._troubles[is_sub] = trouble
            if is_sub:
                self._sub_up_at_s = math.inf if trouble else time.monotonic()
            elif trouble and self.stills:
                self.stills.forget()
            main, sub = self._both_troubles()
            self.is_lost = bool(main and sub)
            if (sub if self.analyses_sub else main) and not self.is_lost:
                self._analyse(not self.analyses_sub)
            elif has_fallen and self.is_lost:
                self._backlog.put(Gap())
        if has_fallen:
            for each in (is_sub,) if self._has_two_links else (_MAIN, _SUB):
                self._recording.end_stream(each)
        elif not (trouble or is_first):
            self._stats.count("reconnections")
        shown = None
        while shown != (shown := self._both_troubles()):  # the other link may report meanwhile
            self._show(*shown)
        self._backlog.wake()

    def _note_main(self, packet: Packet) -> None:
        self.latest, self.main_frames = packet, self.main_frames + 1
        if packet.keyframe:
            self._keyframes_s = self._keyframes_s[1] or packet.offset_s, packet.offset_s
        if self.stills:
            self.stills.add(packet)

    def _both_troubles(self) -> tuple[SourceError | None, SourceError | None]:
        return self._troubles.get(_MAIN), self._troubles.get(_SUB if self._has_two_links else _MAIN)

    def _show(self, main: SourceError | None, sub: SourceError | None) -> None:
        standing = {}
        if main and sub:
            standing["camera_lost"] = str(main)
        elif main:
            standing["main_stream_lost"] = f"{main}; clips come from the smaller stream meanwhile"
        elif sub:
            standing["analysis_stream_lost"] = f"{sub}; the main stream is analysed meanwhile"
        for problem, detail in standing.items():
            self._problems.report(problem, detail, self._last_s if main and sub else -1.0)
        for problem in {"camera_lost", "main_stream_lost", "analysis_stream_lost"} - set(standing):
            self._problems.clear(problem)

    def _may_return_to_sub(self) -> bool:
        return time.monotonic() - self._sub_up_at_s > _SUB_TRUSTED_AFTER_S and self._is_quiet()

    def _analyse(self, sub: bool) -> None:
        self.analyses_sub = sub
        self._backlog.put(Gap())
        for packet in self.stills.since_keyframe() if self.stills and not sub else ():
            self._backlog.put(packet)
