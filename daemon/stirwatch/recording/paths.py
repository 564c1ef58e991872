"""The two ways from frames to clips. Each lasts as long as one unbroken stream."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from stirwatch.model.clips import ClipStore
from stirwatch.model.video import Frame, Packet, Picture, Stream
from stirwatch.recording.cutter import Cutter
from stirwatch.recording.encoder import Encoder
from stirwatch.recording.frame_ring import FrameRing, RawFrame

PACKET_RING_BYTES = 32 * 10**6
_BATCH_S = 0.25  # after each sleep the caches are cold, so packets are cheaper by the handful


class PacketPath:
    """The source's own H.264 is only muxed, on the caller's thread."""

    def __init__(self, stream: Stream, store: ClipStore, ring_bytes: int) -> None:
        self._cutter = Cutter(stream, store, ring_bytes)
        self.start, self.end = self._cutter.start, self._cutter.end
        self._waiting: list[Packet] = []
        self._due_s = -math.inf

    def add(self, frame: Frame, keep_from_s: float) -> None:
        self._waiting += frame.packets
        if frame.offset_s >= self._due_s:
            self._due_s = frame.offset_s + _BATCH_S
            self._pass_on(keep_from_s)

    def finish(self) -> None:
        self._pass_on(-math.inf)
        self._cutter.finish()

    def _pass_on(self, keep_from_s: float) -> None:
        for packet in self._waiting:
            self._cutter.add(packet, keep_from_s)
        self._waiting.clear()


@dataclass(frozen=True, slots=True)
class Encoding:
    capacity: int  # frames
    sure_s: float  # how far back a clip reaches when motion is confirmed at the earliest
    crf: int
    paint: Callable[[Picture, RawFrame], None]
    wall_clock: Callable[[], float]
    count_drops: Callable[[int], None]
    spawn: Callable[[Callable[[], None]], None] | None  # None: encode at once, and drop nothing


class RawPath:
    """Raw frames wait in a ring. The encoder and its thread exist only while a clip is wanted."""

    def __init__(self, stream: Stream, store: ClipStore, encoding: Encoding) -> None:
        self._stream = replace(stream, extradata=b"")
        self._encoding = encoding
        self._cutter = Cutter(self._stream, store, PACKET_RING_BYTES)
        self._ring = FrameRing()
        self._encoder: Encoder | None = None
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._keep_from_s = -math.inf
        self._encoding_now = self._finishing = False

    def add(self, frame: Frame, keep_from_s: float) -> None:
        raw = RawFrame(
            self._ring.copy_of(frame.full()), frame.offset_s, self._encoding.wall_clock()
        )
        capacity = self._encoding.capacity
        with self._lock:
            self._keep_from_s = keep_from_s
            self._ring.frames.append(raw)
            if self._encoding_now:
                self._ring.thin_to(capacity, -math.inf)
                self._changed.notify()
            else:
                self._forget_before(keep_from_s)
                # The rest is for the frames that arrive while the encoder starts.
                if len(self._ring.frames) > (capacity := capacity * 9 // 10):
                    self._ring.thin_to(capacity, frame.offset_s - self._encoding.sure_s)
        if self._encoding_now:
            self._encode_if_unthreaded()

    def start(self, event: int, from_s: float) -> None:
        with self._lock:
            self._cutter.start(event, from_s)
            if not self._encoding_now:
                self._encoding_now = True
                self._forget_before(from_s)
                if self._encoding.spawn:
                    self._encoding.spawn(self._run)

    def end(self, event: int, until_s: float) -> None:
        with self._lock:
            self._cutter.end(event, until_s)

    def finish(self) -> None:
        """No more frames will come. Those that wait are still encoded, in the background."""
        with self._lock:
            self._finishing = True
            self._changed.notify()
        self._encode_if_unthreaded()

    def hurry(self) -> None:
        """Skip to the last waiting frame, so that the clip can be closed."""
        with self._lock:
            self._ring.thin_to(2, -math.inf)

    def _forget_before(self, keep_from_s: float) -> None:
        if self._ring.forget_before(keep_from_s):
            # What was encoded for the last clip no longer joins up with the raw frames.
            self._cutter.ring.drop_through(math.inf)

    def _encode_if_unthreaded(self) -> None:
        if not self._encoding.spawn:
            while self._encoding_now and self._has_work():
                self._step()

    def _has_work(self) -> bool:
        return bool(self._ring.frames) or self._finishing

    def _run(self) -> None:
        while self._step():
            pass

    def _step(self) -> bool:
        """Encode one frame. False once no clip is wanted."""
        with self._lock:
            self._changed.wait_for(self._has_work)
            if not self._ring.frames:
                self._cutter.finish()
                return self._carry_on()
            raw = self._ring.frames.popleft()
        encoder = self._encoder = self._encoder or Encoder(self._stream, self._encoding.crf)
        encoder.load(raw.picture)
        self._ring.recycle(raw)
        self._encoding.paint(encoder.canvas, raw)
        packet = encoder.encode(raw.offset_s)
        if raw.dropped_before:
            self._encoding.count_drops(raw.dropped_before)
        with self._lock:
            self._cutter.add(packet, self._keep_from_s, raw.dropped_before)
            return self._carry_on()

    def _carry_on(self) -> bool:
        if not self._cutter.takes:
            self._encoding_now, self._encoder = False, None
        return self._encoding_now
