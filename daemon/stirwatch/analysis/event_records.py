"""Turns the event state machine's changes into records, highlights and spans."""

from collections.abc import Iterable

from msgspec.structs import replace

from stirwatch.analysis.events import Change, Event
from stirwatch.analysis.spans import SpanSender
from stirwatch.model.bus import Bus
from stirwatch.model.observation import Analysis, Highlight
from stirwatch.model.records import MotionEnd, MotionStart, MotionUpdate, Peak, TrackPath, rounded
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats


class EventRecords:
    def __init__(
        self, bus: Bus, stats: Stats, highlights: Signal[Highlight], spans: SpanSender
    ) -> None:
        self.event: int | None = None  # the open one's id
        self._bus, self._stats, self._highlights = bus, stats, highlights
        self._spans = spans
        self._trigger_label: str | None = None
        self._active_zones: tuple[str, ...] = ()

    def note_trigger(self, label: str) -> None:
        self._trigger_label = label

    def announce(self, changes: Iterable[Change], analysis: Analysis | None = None) -> None:
        for change in changes:
            if change.kind == "start":
                self._start(change.event)
            event_id = self.event
            assert event_id is not None
            if change.kind == "end":
                self._end(change.event, event_id)
            elif analysis:
                highlight = Highlight(change.kind, event_id, replace(analysis, event=event_id))
                self._highlights.send(highlight)

    def announce_progress(self, event: Event) -> None:
        self._spans.extend(event.occupied_s)
        active = event.active_zones
        if active != self._active_zones and (event_id := self.event):
            self._active_zones = active
            self._bus.publish(
                MotionUpdate(
                    offset_s=event.last_seen_s, event=event_id, zones=event.zones, active=active
                )
            )

    def _start(self, event: Event) -> None:
        self._active_zones = event.active_zones
        start = MotionStart(
            offset_s=event.start_s,
            cause="continued" if event.continues else event.cause,
            label=self._trigger_label if event.cause == "trigger" else None,
            zones=event.zones,
            boxes=tuple(map(rounded, event.boxes)),
            area=round(event.area, 6),
            tracks=_tracks(event),
        )
        self.event = self._bus.publish(start).event
        self._stats.count("events")
        self._spans.open(event.start_s, event.occupied_s, self.event)

    def _end(self, event: Event, event_id: int) -> None:
        self.event = None
        peak_boxes = tuple(map(rounded, event.peak_boxes))
        end = MotionEnd(
            offset_s=event.last_seen_s,
            event=event_id,
            reason=event.end_reason or "quiet",
            duration_s=round(event.last_seen_s - event.start_s, 3),
            zones=event.zones,
            peak=Peak(round(event.peak_s, 3), round(event.peak_area, 6), peak_boxes),
            tracks=_tracks(event),
            objects=event.objects,
        )
        self._bus.publish(end)
        self._spans.close(event.occupied_s)


def _tracks(event: Event) -> tuple[TrackPath, ...]:
    return tuple(
        TrackPath(
            each.track, tuple((round(t, 3), round(x, 4), round(y, 4)) for t, x, y in each.points)
        )
        for each in event.tracks
    )
