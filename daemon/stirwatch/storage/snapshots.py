"""Keeps the picture and mask at an event's start and at its peak, until they are stored."""

from collections.abc import Callable

from stirwatch.analysis import Highlight
from stirwatch.hub import Hub
from stirwatch.pictures.export import Exporter
from stirwatch.records.base import Record
from stirwatch.records.motion import MotionEnd
from stirwatch.storage.store import Store


class Snapshots:
    def __init__(self, hub: Hub, store: Store) -> None:
        self._hub, self._store = hub, store
        self._save_peak: dict[int, Callable[[], None]] = {}

    def on_highlight(self, highlight: Highlight) -> None:
        hub, event, frame = self._hub, highlight.event, highlight.analysis.frame
        picture, result = frame.full().keep(), highlight.analysis.observation.result
        offset_s, unix_s, is_rec709 = frame.offset_s, hub.bus.wall_clock(), frame.stream.is_rec709

        def render() -> tuple[bytes, bytes]:
            exporter = Exporter.of(hub.settings)
            jpeg = exporter.jpeg(picture, exporter.caption(unix_s), is_rec709=is_rec709)
            return jpeg, exporter.png(result.mask)

        if highlight.moment == "start":
            self._store.save_snapshot(event, "start", offset_s, render)
        # The start is also the peak so far.
        self._save_peak = {
            event: lambda: self._store.save_snapshot(event, "peak", offset_s, render)
        }

    def on_record(self, record: Record) -> None:
        if isinstance(record, MotionEnd) and (save := self._save_peak.pop(record.event, None)):
            save()
