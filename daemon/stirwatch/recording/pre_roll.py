"""What the camera has sent lately, as it sent it. It is also the queue for what is being stored."""

import logging
import math
import os
import statistics
import threading
from collections import deque
from itertools import dropwhile, pairwise, takewhile

from stirwatch.model.video import Packet, Sound
from stirwatch.settings.base import MB
from stirwatch.settings.root import Settings

log = logging.getLogger(__name__)

COMPRESSED_BYTES = 32 * MB
# A gap in frames that will surely be in a clip counts this much more than in those that only might.
_SURE_WEIGHT = 8
WORTH_A_PART_S = 1.0  # at either end of a clip, less is not taken from the sub stream
_USUAL_FPS = 15.0


class Ring:
    """One stream's packets, in decoding order."""

    def __init__(self, first: Packet) -> None:
        self.stream = first.stream
        self.is_open = True
        self.newest_s = first.offset_s
        self.packets: deque[Packet] = deque()
        self.sounds: deque[Sound] = deque()
        self.keyframes_s: deque[float] = deque()
        self.size_bytes = 0
        self.max_bytes = 0
        self.forgotten = first.number - 1  # the newest packet to have gone from the front
        self._raw_bytes = (
            0
            if isinstance(first.data, bytes)
            else sum(plane.buffer_size for plane in first.data.planes)
        )

    @property
    def is_nearly_full(self) -> bool:
        """Of packets that can't be thinned, so that whole seconds are about to go."""
        return not self.stream.has_only_keyframes and self.size_bytes > 0.75 * self.max_bytes

    def add(self, packet: Packet) -> None:
        self.packets.append(packet)
        self.size_bytes += self._size_of(packet)
        if packet.offset_s > self.newest_s:
            self.newest_s = packet.offset_s
        if packet.keyframe:
            self.keyframes_s.append(packet.offset_s)

    def forget_before(self, keep_from_s: float) -> None:
        """Keeps the last keyframe at or before that time."""
        keyframes_s, packets = self.keyframes_s, self.packets
        while len(keyframes_s) > 1 and keyframes_s[1] <= keep_from_s:
            self._forget_oldest()
            while not packets[0].keyframe:
                self._forget_oldest()
        while self.sounds and self.sounds[0].offset_s < packets[0].offset_s:
            self.sounds.popleft()

    def shrink(self, sure_from_s: float) -> None:
        """Frames that stand alone are thinned evenly, and so still span the whole time."""
        while self.size_bytes > self.max_bytes and len(self.packets) > 2:
            if not self.stream.has_only_keyframes:
                self._forget_oldest()
                continue
            times_s = list(self.keyframes_s)
            costs = [
                (after_s - before_s) * (_SURE_WEIGHT if after_s > sure_from_s else 1)
                for before_s, after_s in zip(times_s, times_s[2:], strict=False)
            ]
            index = 1 + costs.index(min(costs))
            self.size_bytes -= self._size_of(self.packets[index])
            del self.packets[index], self.keyframes_s[index]

    def fps(self) -> float:
        recent = sorted((each.offset_s, each.number) for each in list(self.packets)[-32:])
        lone = self.stream.has_only_keyframes  # and so perhaps thinned
        steps_s = [(b_s - a_s) / (b - a if lone else 1) for (a_s, a), (b_s, b) in pairwise(recent)]
        return (
            min(max(1 / max(statistics.median(steps_s), 1e-6), 1), 120) if steps_s else _USUAL_FPS
        )

    def raw_bytes_for(self, duration_s: float) -> int:
        if len(self.packets) < 8:  # too few to tell the rate by
            return self.size_bytes
        return self._raw_bytes * (math.ceil(duration_s * self.fps()) + 3)

    def _size_of(self, packet: Packet) -> int:
        return len(packet.data) if isinstance(packet.data, bytes) else self._raw_bytes

    def _forget_oldest(self) -> None:
        packet = self.packets.popleft()
        self.size_bytes -= self._size_of(packet)
        self.forgotten = packet.number
        if packet.keyframe:
            self.keyframes_s.popleft()


class PreRoll:
    """A ring for each stream, kept for as long as somebody needs it. Safe on any thread."""

    def __init__(self, settings: Settings, hindsight_s: float) -> None:
        """Raw frames get room for the pre-roll and `hindsight_s` more. Any more are thinned."""
        self._settings, self._hindsight_s = settings, hindsight_s
        self._lock = threading.Lock()
        self._rings: list[Ring] = []
        self._open: dict[bool, Ring] = {}  # by is_sub
        self._has_warned = False

    def reconfigure(self, settings: Settings) -> None:
        with self._lock:
            self._settings = settings
            for ring in self._rings:
                ring.max_bytes = 0

    @property
    def is_open(self) -> bool:
        return bool(self._open)

    def add(self, item: Packet | Sound, keep_from_s: float, taken_from_s: float) -> None:
        """Clips still need the video from `taken_from_s`, and may come to need `keep_from_s`."""
        with self._lock:
            ring = self._open.get(item.stream.is_sub)
            if isinstance(item, Sound):
                if ring and ring.stream is item.stream:
                    ring.sounds.append(item)
                return
            if ring is None or ring.stream is not item.stream:
                if not item.keyframe:
                    return
                ring = self._open_ring(item)
            ring.add(item)
            if item.keyframe:
                keep_from_s = min(keep_from_s, taken_from_s)
                ring.forget_before(keep_from_s)
                if len(self._rings) > len(self._open):
                    self._forget_rings(keep_from_s)
            if ring.size_bytes > ring.max_bytes:
                self._fit(ring, taken_from_s)

    def end_stream(self, is_sub: bool) -> None:
        with self._lock:
            if ring := self._open.pop(is_sub, None):
                ring.is_open = False

    def clear(self) -> None:
        with self._lock:
            for ring in self._rings:
                ring.is_open = False
            self._rings, self._open = [], {}

    def ring_from(self, from_s: float, spent: set[Ring], main_may_miss_s: float) -> Ring | None:
        """The one to go on with: the main stream's, unless it lacks what the sub stream has."""

        def is_useful(ring: Ring) -> bool:
            has_more = ring.newest_s > from_s + WORTH_A_PART_S * ring.stream.is_sub
            return bool(ring.keyframes_s) and ring not in spent and (ring.is_open or has_more)

        def lateness_s(ring: Ring) -> float:
            return max(ring.keyframes_s[0] - from_s, 0) + main_may_miss_s * ring.stream.is_sub

        with self._lock:
            return min(filter(is_useful, self._rings), key=lateness_s, default=None)

    def read(self, ring: Ring, from_s: float, after: int | None) -> list[Packet]:
        """What follows that packet, or begins with the last keyframe at or before `from_s`."""
        with self._lock:
            if after is not None and after >= ring.forgotten:
                return [*takewhile(lambda each: each.number > after, reversed(ring.packets))][::-1]
            if not ring.keyframes_s:
                return []
            earlier_s = (each for each in ring.keyframes_s if each <= from_s and after is None)
            first_s = max(earlier_s, default=ring.keyframes_s[0])
            return list(
                dropwhile(lambda each: not each.keyframe or each.offset_s < first_s, ring.packets)
            )

    def sounds_after(self, ring: Ring, after_s: float) -> list[Sound]:
        with self._lock:
            return [*takewhile(lambda each: each.offset_s > after_s, reversed(ring.sounds))][::-1]

    def fps_of(self, ring: Ring) -> float:
        with self._lock:
            return ring.fps()

    def crowded_before_s(self, ring: Ring) -> float:
        """Video before this time is better read now, wanted or not, than left to overflow."""
        if ring.stream.codec == "raw":
            return ring.newest_s - self._settings.recording.pre_roll_s
        return ring.newest_s if ring.size_bytes > ring.max_bytes / 2 else -math.inf

    def _open_ring(self, first: Packet) -> Ring:
        is_sub = first.stream.is_sub
        if is_sub in self._open:
            self._open[is_sub].is_open = False
        self._open[is_sub] = ring = Ring(first)
        self._rings.append(ring)
        return ring

    def _forget_rings(self, keep_from_s: float) -> None:
        closed = [ring for ring in self._rings if not ring.is_open and ring.newest_s >= keep_from_s]
        while len(closed) > 1 and sum(ring.size_bytes for ring in closed) > COMPRESSED_BYTES:
            del closed[0]
        self._rings = [ring for ring in self._rings if ring.is_open or ring in closed]

    def _fit(self, ring: Ring, taken_from_s: float) -> None:
        recording, stream = self._settings.recording, ring.stream
        sure_s = recording.pre_roll_s + self._settings.events.confirm_s
        ring.max_bytes = recording.buffer_bytes or COMPRESSED_BYTES
        if stream.codec == "raw" and not recording.buffer_bytes:
            board_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
            ring.max_bytes = min(ring.raw_bytes_for(sure_s + self._hindsight_s), board_bytes // 4)
        if ring.size_bytes <= ring.max_bytes:
            return
        needed_s = ring.newest_s - sure_s
        is_needed = len(ring.keyframes_s) < 2 or ring.keyframes_s[1] > needed_s
        if is_needed and not self._has_warned:
            self._has_warned = True
            log.warning(
                "the pre-roll at %dx%d doesn't fit in the %d MB of recording.buffer, so %s",
                stream.width,
                stream.height,
                ring.max_bytes // MB,
                "it will have fewer frames"
                if stream.has_only_keyframes
                else "clips will start later: raise it, or send more keyframes or fewer bits",
            )
        ring.shrink(min(needed_s, taken_from_s))
