"""Keeps the picture and mask at an event's start and at its peak, until they are stored."""

from collections.abc import Callable

from stirwatch.model.clock import Clock
from stirwatch.model.observation import Highlight
from stirwatch.model.records import MotionEnd, Record, Snapshot
from stirwatch.pictures.export import Exporter
from stirwatch.settings.root import Settings
from stirwatch.storage.store import Store


class Snapshots:
    def __init__(self, settings: Settings, store: Store, clock: Clock) -> None:
        self._settings, self._store, self._clock = settings, store, clock
        self._save_peak: dict[int, Callable[[], None]] = {}

    def reconfigure(self, settings: Settings) -> None:
        self._settings = settings

    def on_highlight(self, highlight: Highlight) -> None:
        event, frame = highlight.event, highlight.analysis.frame
        result = highlight.analysis.observation.result
        offset_s, unix_s = frame.offset_s, self._clock.wall()

        def render() -> tuple[bytes, bytes]:
            exporter = Exporter.of(self._settings)
            jpeg = exporter.jpeg(frame.full(), exporter.caption(unix_s))
            return jpeg, exporter.png(result.mask)

        if highlight.moment == "start":
            start = Snapshot(event=event, moment="start", offset_s=offset_s)
            self._store.save_snapshot(start, *render())
        # The start is also the peak so far.
        peak = Snapshot(event=event, moment="peak", offset_s=offset_s)
        self._save_peak = {event: lambda: self._store.save_snapshot(peak, *render())}

    def on_record(self, record: Record) -> None:
        if isinstance(record, MotionEnd) and (save := self._save_peak.pop(record.event, None)):
            save()
