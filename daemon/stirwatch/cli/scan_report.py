"""What `scan` prints for a person."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stirwatch.analysis.explain import Explainer, Stretch
from stirwatch.model.observation import Analysis
from stirwatch.model.records import Clip, ClipFailed, MotionEnd, Record
from stirwatch.model.signals import Signal
from stirwatch.model.stats import Stats

_ROW = "{:>5}  {:>9}  {:>9}  {:>8}  {:>6}  {}"


class EventTable:
    """A row as each event ends."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._has_heading = False

    def add(self, record: Record) -> None:
        if isinstance(record, MotionEnd):
            objects = ", ".join(record.objects)
            if not self._has_heading:
                self._say(_ROW.format("Event", "Start", "End", "Length", "Peak", "Zones"))
                self._has_heading = True
            self._say(
                _ROW.format(
                    record.event,
                    _position(record.offset_s - record.duration_s),
                    _position(record.offset_s),
                    f"{record.duration_s:.1f} s",
                    f"{record.peak.area:.1%}" if record.peak else "",
                    ", ".join(record.zones) + (f"  ({objects})" if objects else ""),
                )
            )
        elif isinstance(record, Clip):
            self._say(f"{record.event:>5}  clip: {record.path}")
        elif isinstance(record, ClipFailed):
            self._say(f"{record.event:>5}  no clip: {record.reason}")

    def summarise(self, stats: Stats, scanned_s: float, left_out: int = 0) -> None:
        counts = stats.totals()[0]
        events = counts.get("events", 0) - left_out
        self._say(
            f"{events or 'No'} event{'s' * (events != 1)} in {_position(scanned_s)} "
            f"({counts.get('frames_analysed', 0)} of {counts.get('frames', 0)} frames analysed)"
        )


@contextmanager
def explaining(analysed: Signal[Analysis], say: Callable[[str], None] | None) -> Iterator[None]:
    explainer = Explainer()

    def tell(stretch: Stretch | None) -> None:
        if stretch and say:
            say(f"{_position(stretch.start_s)} to {_position(stretch.end_s)}  {stretch.text}")

    def follow(analysis: Analysis) -> None:
        tell(explainer.update(analysis.observation, analysis.event is not None))

    if say:
        analysed.subscribe(follow)
    try:
        yield
    finally:
        tell(explainer.finish())


def _position(offset_s: float) -> str:
    minutes, tenths = divmod(max(0, round(offset_s * 10)), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
