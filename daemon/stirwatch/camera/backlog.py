"""The packets that wait for analysis, and whether it keeps up with them."""

import math
import queue
import threading
from contextlib import suppress

from stirwatch.model.problems import Problems
from stirwatch.model.stats import Stats
from stirwatch.model.video import Gap, Packet

PROBLEM = "analysis_behind"
_LONGEST_S, _LONGEST_RAW_S = 5.0, 2.0  # the first outlasts the burst that follows a network stall
_BEHIND_S = 1.5
_BEHIND_FOR_S = 6.0  # less may be a hiccup of the network or the scheduler


class Backlog:
    """The camera's threads put, and the analysis thread takes."""

    def __init__(self, problems: Problems, stats: Stats) -> None:
        self._problems, self._stats = problems, stats
        self._waiting: list[Packet | Gap] = []
        self._oldest_s, self._newest_s = math.inf, 0.0  # of the packets that wait
        self._lock = threading.Lock()
        self._wakes: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._is_behind, self._since_s = False, -math.inf

    def is_full(self, packet: Packet) -> bool:
        longest_s = _LONGEST_RAW_S if packet.stream.codec == "raw" else _LONGEST_S
        return packet.offset_s - self._oldest_s > longest_s

    def put(self, item: Packet | Gap) -> None:
        """Never waits: when it is full, what lies before a keyframe goes."""
        with self._lock:
            if isinstance(item, Packet):
                if item.keyframe and self.is_full(item):
                    self._make_room(item)
                self._oldest_s, self._newest_s = min(self._oldest_s, item.offset_s), item.offset_s
            self._waiting.append(item)

    def wake(self) -> None:
        if self._wakes.empty():
            self._wakes.put(None)

    def take(self, timeout_s: float) -> list[Packet | Gap]:
        """Everything, once `wake` has been called or the time is up."""
        with suppress(queue.Empty):
            self._wakes.get(timeout=timeout_s)
        with self._lock:
            taken, self._waiting = self._waiting, []
            span_s, self._oldest_s = self._newest_s - self._oldest_s, math.inf
        if span_s >= 0:
            self._judge(span_s, self._newest_s)
        return taken

    def _make_room(self, keyframe: Packet) -> None:
        packets = [each for each in self._waiting if isinstance(each, Packet)]
        gaps = [Gap()] if len(packets) < len(self._waiting) else []
        # Where every frame stands alone, only the older half has to go.
        spared = packets[len(packets) // 2 :] if keyframe.stream.has_only_keyframes else []
        self._stats.drop("camera_frames", len(packets) - len(spared))
        self._waiting, self._oldest_s = [*gaps, *spared], [*spared, keyframe][0].offset_s

    def _judge(self, span_s: float, now_s: float) -> None:
        is_behind = span_s > _BEHIND_S or (self._is_behind and span_s > _BEHIND_S * 0.6)
        if is_behind != self._is_behind:
            self._is_behind, self._since_s = is_behind, now_s
        if self._since_s > -math.inf and now_s - self._since_s >= _BEHIND_FOR_S:
            self._since_s = -math.inf
            if is_behind:
                self._problems.report(
                    PROBLEM,
                    f"analysis is {span_s:.1f} s behind the camera: give it a sub stream, or lower "
                    "analysis.max_width, analysis.fps, or the camera's size or rate",
                )
            else:
                self._problems.clear(PROBLEM)
