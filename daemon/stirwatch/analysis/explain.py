"""Cuts a run into stretches, and says what became of each. Events come from their records."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from stirwatch.model.observation import NEARNESS, Analysis, Reason
from stirwatch.model.records import MotionEnd, MotionStart, Record

_GAP_S = 2.0


@dataclass(frozen=True, slots=True)
class Stretch:
    start_s: float
    end_s: float
    reason: Reason  # the nearest that anything in it came to an event
    area: float  # of the largest thing with that reason, as a fraction of the picture

    @property
    def text(self) -> str:
        outcome = "event" if self.reason is Reason.MOTION else "no event"
        size = f" (up to {self.area:.2%} of the picture)" if self.area else ""
        return f"{outcome}: {self.reason.text}{size}"


class Explainer:
    """A stretch ends after two quiet seconds, and when an event or the learning starts or ends."""

    def __init__(self, tell: Callable[[Stretch], object]) -> None:
        self._tell = tell
        self._open: Stretch | None = None

    def on_record(self, record: Record) -> None:
        if isinstance(record, MotionStart) and (stretch := self._open):
            # The looks that it took to confirm the mover are part of its event.
            self._open = replace(stretch, end_s=min(stretch.end_s, record.offset_s))
            if stretch.reason is not Reason.LEARNING and record.offset_s - stretch.start_s < 1:
                self._open = None
            self.finish()
        elif isinstance(record, MotionEnd):
            start_s, area = record.offset_s - record.duration_s, record.peak and record.peak.area
            self._tell(Stretch(start_s, record.offset_s, Reason.MOTION, area or 0.0))

    def on_analysis(self, analysis: Analysis) -> None:
        if analysis.event is not None:
            return
        seen, now_s = analysis.observation, analysis.observation.offset_s
        reason = Reason.DISARMED if seen.reason is Reason.MOTION else seen.reason
        if self._open and (
            now_s - self._open.end_s > _GAP_S
            or (reason is Reason.LEARNING) != (self._open.reason is Reason.LEARNING)
        ):
            self.finish()
        if reason is Reason.QUIET:
            return
        stretch = self._open or Stretch(now_s, now_s, reason, 0.0)
        area = max((s.area for s in seen.sightings if s.reason is seen.reason), default=0.0)
        if (NEARNESS[reason], area) > (NEARNESS[stretch.reason], stretch.area):
            stretch = replace(stretch, reason=reason, area=area)
        self._open = replace(stretch, end_s=now_s)

    def finish(self) -> None:
        stretch, self._open = self._open, None
        if stretch:
            self._tell(stretch)
