"""Cuts one stream of packets into the clips that events ask for. Clips may overlap."""

import logging
import math
from dataclasses import dataclass

from stirwatch.model.clips import ClipOutput, ClipStore
from stirwatch.model.video import Packet, Stream
from stirwatch.recording.gop_ring import GopRing
from stirwatch.recording.mp4 import FRAGMENT_S, Mp4

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Part:
    mp4: Mp4
    output: ClipOutput
    frames_dropped: int = 0


@dataclass(slots=True)
class _Take:
    """One event's video: usually one part, and more if it is large or storage fails."""

    from_s: float
    until_s: float = math.inf
    part: _Part | None = None
    hindrance: str = "the camera gave no video"  # why there is no part, while there is none


class Cutter:
    """Not thread-safe."""

    def __init__(self, stream: Stream, store: ClipStore, ring_bytes: int) -> None:
        self.ring = GopRing(ring_bytes)
        self.takes: dict[int, _Take] = {}
        self._stream = stream
        self._store = store
        self._shown_s = -math.inf
        self._warned = False

    def start(self, event: int, from_s: float) -> None:
        self.takes[event] = _Take(from_s)

    def end(self, event: int, until_s: float) -> None:
        if event in self.takes:
            self.takes[event].until_s = until_s

    def add(self, packet: Packet, keep_from_s: float, dropped_before: int = 0) -> None:
        self.ring.add(packet, dropped_before)
        # With B-frames, only before such a packet is every earlier frame complete.
        shown_s, is_newest = self._shown_s, packet.offset_s > self._shown_s
        self._shown_s = max(shown_s, packet.offset_s)
        for event, take in list(self.takes.items()):
            if is_newest and shown_s >= take.until_s:
                self._finish(event)
                continue
            if packet.keyframe and take.part and take.part.output.is_large:
                _finish_part(take.part)
                take.part, take.from_s = None, packet.offset_s
            if take.part:
                self._write(take, packet, dropped_before)
            elif packet.offset_s >= take.from_s:
                self._begin_part(event, take)
            if not take.part:
                keep_from_s = min(keep_from_s, take.from_s)
        if not self.ring.trim(keep_from_s) and not self.takes and not self._warned:
            self._warned = True
            log.warning(
                "the pre-roll doesn't fit in recording.buffer, so clips will start later: "
                "raise it, or lower the camera's bit rate or keyframe interval"
            )

    def finish(self) -> None:
        for event, take in list(self.takes.items()):
            if not take.part:
                self._begin_part(event, take)
            self._finish(event)

    def _begin_part(self, event: int, take: _Take) -> None:
        if not self._store.takes_clips:
            take.hindrance = "storage could take no more"
            return
        packets = self.ring.since(take.from_s)
        if not packets:
            return
        try:
            mp4 = Mp4(self._stream, packets[0][0])
        except ValueError as error:
            take.hindrance = f"the camera's H.264 is damaged: {error}"
            self.ring.drop_through(packets[0][0].offset_s)
            return
        take.part = _Part(mp4, self._store.open_clip(event), frames_dropped=-packets[0][1])
        for packet, dropped_before in packets:
            self._write(take, packet, dropped_before)

    def _write(self, take: _Take, packet: Packet, dropped_before: int) -> None:
        if part := take.part:
            part.frames_dropped += dropped_before
            fragment = part.mp4.add(packet)
            if fragment and not part.output.append(fragment):
                part.mp4.finish()
                take.part, take.hindrance = None, "storage could take no more"
                take.from_s = max(take.from_s, packet.offset_s - 2 * FRAGMENT_S)

    def _finish(self, event: int) -> None:
        take = self.takes.pop(event)
        if take.part:
            _finish_part(take.part)
        else:
            self._store.clip_failed(event, take.hindrance)


def _finish_part(part: _Part) -> None:
    part.output.finish(part.mp4.finish(part.frames_dropped))
