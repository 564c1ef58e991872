"""Records a clip for every event, by whichever path suits the stream and the settings."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable

from stirwatch.model.clips import ClipStore
from stirwatch.model.clock import Clock
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.observation import Analysis
from stirwatch.model.records import MotionEnd, MotionStart, Record
from stirwatch.model.stats import Stats
from stirwatch.model.video import Frame, Gap, Picture, Stream
from stirwatch.pictures.export import Exporter
from stirwatch.recording.frame_ring import RawFrame
from stirwatch.recording.paths import PACKET_RING_BYTES, Encoding, PacketPath, RawPath
from stirwatch.settings.base import MB
from stirwatch.settings.root import Settings

log = logging.getLogger(__name__)

# An event's start is backdated by the confirmation time and at most this much more.
_HINDSIGHT_S = 3.0
# The raw ring has room for every frame of this much of that. The rest may be thinned.
_USUAL_HINDSIGHT_S = 1.5
_TRACK_MAY_HIDE_S = 1.0
_CATCH_UP_AT_EXIT_S = 5.0


class Recorder:
    """Listens on the analysis thread. `live` is False for `scan`, which waits for the encoder."""

    def __init__(
        self,
        settings: Settings,
        store: ClipStore,
        clock: Clock,
        stats: Stats,
        lifetime: Lifetime,
        *,
        live: bool = True,
    ) -> None:
        self._store, self._clock, self._stats, self._lifetime = store, clock, stats, lifetime
        self._live = live
        self._settings = self._wanted = settings
        self._stream: Stream | None = None
        self._path: PacketPath | RawPath | None = None
        self._encoders: list[tuple[RawPath, threading.Thread]] = []
        self._open_event: int | None = None
        self._suspect_from_s, self._suspect_seen_s = math.inf, -math.inf
        self._analysed_s, self._between_looks_s = math.inf, 0.0

    def reconfigure(self, settings: Settings) -> None:
        self._wanted = settings

    def on_frame(self, frame: Frame | Gap) -> None:
        if isinstance(frame, Gap):
            self._finish_path()
            return
        if self._wanted is not self._settings:
            before, self._settings = self._settings, self._wanted
            if _what_shapes_a_path(before) != _what_shapes_a_path(self._settings):
                self._finish_path()
        if frame.stream is not self._stream:
            self._change_stream(frame)
        if self._path:
            settings, now_s = self._settings, frame.offset_s
            longest_ago_s = now_s - settings.events.confirm_s - _HINDSIGHT_S
            # Frames that weren't analysed may yet show something. Holding a steady span of them
            # lets the ring reuse one frame's memory for the next.
            unseen_from_s = min(self._analysed_s, now_s - self._between_looks_s)
            earliest_start_s = max(longest_ago_s, min(unseen_from_s, self._suspect_from_s))
            self._path.add(frame, earliest_start_s - settings.recording.pre_roll_s)

    def on_analysis(self, analysis: Analysis) -> None:
        """Hold the pre-roll of whatever may yet be confirmed, and no more."""
        observation = analysis.observation
        self._between_looks_s = max(0.0, observation.offset_s - self._analysed_s)
        self._analysed_s = observation.offset_s
        began_s = math.inf
        if observation.sightings:
            began_s = min(sighting.began_s for sighting in observation.sightings)
        is_stale = observation.offset_s - self._suspect_seen_s > _TRACK_MAY_HIDE_S
        if began_s <= self._suspect_from_s or is_stale:
            self._suspect_from_s, self._suspect_seen_s = began_s, observation.offset_s

    def on_record(self, record: Record) -> None:
        recording = self._settings.recording
        if isinstance(record, MotionStart):
            self._open_event = record.event
            if self._path:
                # Offsets in records are rounded to the millisecond.
                self._path.start(record.event, record.offset_s - recording.pre_roll_s - 0.001)
        elif isinstance(record, MotionEnd) and record.event == self._open_event:
            self._open_event = None
            if self._path:
                # A slow encoder must not make the clip shorter than a quick one would.
                until_s = max(record.offset_s + recording.post_roll_s, self._clock.now_s())
                self._path.end(record.event, until_s)

    def close(self) -> None:
        self._finish_path()
        deadline_s = time.monotonic() + _CATCH_UP_AT_EXIT_S
        for path, thread in self._encoders:
            thread.join(max(0.0, deadline_s - time.monotonic()))
            path.hurry()
            thread.join(_CATCH_UP_AT_EXIT_S)

    def _finish_path(self) -> None:
        if self._path:
            self._path.finish()
        self._path = self._stream = None

    def _change_stream(self, frame: Frame) -> None:
        stream, settings = frame.stream, self._settings
        if stream != self._stream:
            self._finish_path()
            if settings.recording.enabled:
                self._path = self._path_for(stream, settings)
                if self._open_event is not None:
                    self._path.start(self._open_event, frame.offset_s)
        self._stream = stream

    def _path_for(self, stream: Stream, settings: Settings) -> PacketPath | RawPath:
        recording, exporter = settings.recording, Exporter.of(settings)
        if stream.has_packets and (stream.stamped or not exporter.hidden):
            return PacketPath(stream, self._store, recording.buffer_bytes or PACKET_RING_BYTES)

        def paint(canvas: Picture, raw: RawFrame) -> None:
            # The newest privacy zones apply, even to frames from before a reload.
            exporter = Exporter.of(self._wanted)
            caption = exporter.caption(raw.unix_s)
            if caption and not self._live:
                caption = time.strftime("%H:%M:%S", time.gmtime(raw.offset_s))
            exporter.paint(canvas, caption)

        def spawn(work: Callable[[], None]) -> None:
            self._encoders = [each for each in self._encoders if each[1].is_alive()]
            self._encoders.append((path, self._lifetime.start_vital("encoder", work)))

        sure_s = recording.pre_roll_s + settings.events.confirm_s
        spare_s = _USUAL_HINDSIGHT_S if self._live else 2 * _HINDSIGHT_S
        encoding = Encoding(
            capacity=_raw_capacity(stream, sure_s, spare_s, recording.buffer_bytes),
            sure_s=sure_s,
            crf=recording.crf,
            paint=paint,
            wall_clock=lambda: self._clock.wall(),
            count_drops=lambda count: self._stats.drop("clip_frames", count),
            spawn=spawn if self._live else None,
        )
        path = RawPath(stream, self._store, encoding)
        return path


def _what_shapes_a_path(settings: Settings) -> object:
    return settings.recording, settings.events.confirm_s, settings.privacy


def _raw_capacity(stream: Stream, sure_s: float, spare_s: float, buffer_bytes: int | None) -> int:
    frame_bytes = stream.width * stream.height * 3 // 2
    wanted = math.ceil((sure_s + spare_s) * stream.fps) + 3
    board_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    capacity = buffer_bytes // frame_bytes if buffer_bytes else board_bytes // 4 // frame_bytes
    if capacity * 9 // 10 < sure_s * stream.fps:
        log.warning(
            "the pre-roll at %dx%d needs %d MB of memory, and recording.buffer allows %d MB: "
            "it will have about %.1f frames a second instead of %.1f",
            stream.width,
            stream.height,
            wanted * frame_bytes // MB,
            capacity * frame_bytes // MB,
            max(2, capacity * 9 // 10) / sure_s,
            stream.fps,
        )
    return capacity if buffer_bytes else min(capacity, wanted)
