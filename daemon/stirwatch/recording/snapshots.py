"""An event's pictures: at its start, as motion reaches a zone, of each object, and at its peak."""

import logging
import queue
import threading
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from stirwatch.model.clock import Clock
from stirwatch.model.observation import Analysis, Highlight, Observation, Reason
from stirwatch.model.records import (
    Moment,
    MotionEnd,
    MotionStart,
    MotionUpdate,
    Mover,
    Record,
    Snapshot,
    rounded,
)
from stirwatch.model.stats import Stats
from stirwatch.pictures.export import Exporter
from stirwatch.settings.root import Settings

log = logging.getLogger(__name__)

MAX_WAITING = 12
_FINISH_AT_EXIT_S = 8.0

Save = Callable[[Snapshot, bytes, bytes], object]  # a draft, the JPEG and the mask's PNG


class _Shot(NamedTuple):
    draft: Snapshot
    analysis: Analysis
    unix_s: float


class Snapshots:
    """Its listeners only enqueue: a full picture may take a whole group of frames to decode."""

    def __init__(self, settings: Settings, save: Save, clock: Clock, stats: Stats) -> None:
        self._exporter = Exporter.of(settings)
        self._save, self._clock, self._stats = save, clock, stats
        self._peak: _Shot | None = None
        self._last_queued: Snapshot | None = None
        self._active_zones: tuple[str, ...] = ()
        self._has_reached_zone = False
        self._waiting: queue.Queue[_Shot | None] = queue.Queue()
        self._worker = threading.Thread(target=self._work, name="snapshots", daemon=True)
        self._worker.start()

    def reconfigure(self, settings: Settings) -> None:
        self._exporter = Exporter.of(settings)

    def on_highlight(self, highlight: Highlight) -> None:
        shot = self._shot(highlight.moment, highlight.event, highlight.analysis)
        if highlight.moment != "peak":
            self._queue(shot)
        if highlight.moment in ("start", "peak"):  # the start is also the peak so far
            self._peak = shot._replace(draft=replace(shot.draft, moment="peak"))

    def on_record(self, record: Record) -> None:
        if isinstance(record, MotionStart):
            self._active_zones = record.zones
        elif isinstance(record, MotionUpdate):
            self._has_reached_zone |= not set(record.active) <= set(self._active_zones)
            self._active_zones = record.active
        elif (
            isinstance(record, MotionEnd) and self._peak and self._peak.draft.event == record.event
        ):
            self._queue(self._peak)
            self._peak = None

    def on_analysis(self, analysis: Analysis) -> None:
        """Each look comes just after its own records."""
        if self._has_reached_zone and analysis.event:
            self._queue(self._shot("zone", analysis.event, analysis))
        self._has_reached_zone = False

    def wait(self) -> None:
        """Until those taken so far have been handed over."""
        self._waiting.join()

    def close(self) -> None:
        self._waiting.put(None)
        self._worker.join(_FINISH_AT_EXIT_S)

    def _shot(self, moment: Moment, event: int, analysis: Analysis) -> _Shot:
        draft = _draft(moment, event, analysis.observation)
        return _Shot(draft, analysis, self._clock.unix_s(draft.offset_s))

    def _queue(self, shot: _Shot) -> None:
        last, draft = self._last_queued, shot.draft
        if last and draft.moment == "zone" and draft == replace(last, moment="zone"):
            return  # that very picture has just been taken for another reason
        # Every event is promised its start and its peak, so a crowd must leave room for those.
        if self._waiting.qsize() < MAX_WAITING + (draft.moment in ("start", "peak")) * MAX_WAITING:
            self._last_queued = draft
            self._waiting.put(shot)
        else:
            self._stats.drop("snapshots")

    def _work(self) -> None:
        while shot := self._waiting.get():
            try:
                self._save(shot.draft, *self._render(shot))
            except Exception:  # one picture that won't decode must not cost the others
                log.exception("a snapshot could not be made")
                self._stats.drop("snapshots")
            self._waiting.task_done()
            del shot  # or its frame would stay in memory until the next event

    def _render(self, shot: _Shot) -> tuple[bytes, bytes]:
        exporter = self._exporter  # as it is now: privacy zones may have been added since
        jpeg = exporter.jpeg(shot.analysis.frame.full(), exporter.caption(shot.unix_s))
        return jpeg, exporter.png(shot.analysis.observation.result.mask)


def _draft(moment: Moment, event: int, seen: Observation) -> Snapshot:
    movers = tuple(
        Mover(each.track, each.kind, rounded(each.box), each.zones)
        for each in seen.sightings
        if each.reason is Reason.MOTION or (each.reason is Reason.STOPPED and each.kind)
    )
    return Snapshot(
        offset_s=seen.offset_s,
        event=event,
        moment=moment,
        zones=tuple(dict.fromkeys(zone for mover in movers for zone in mover.zones)),
        objects=tuple(dict.fromkeys(mover.kind for mover in movers if mover.kind)),
        movers=movers,
    )
