"""Cuts a run of observations into stretches of activity, and says what became of each."""

from dataclasses import dataclass, replace

from stirwatch.model.observation import NEARNESS, Observation, Reason

_GAP_S = 2.0


@dataclass(frozen=True, slots=True)
class Stretch:
    start_s: float
    end_s: float
    reason: Reason  # the nearest that anything in it came to an event
    area: float  # of the largest thing with that reason, as a fraction of the picture
    zones: tuple[str, ...]

    @property
    def text(self) -> str:
        outcome = "event" if self.reason is Reason.MOTION else "no event"
        size = f" (up to {self.area:.2%} of the picture)" if self.area else ""
        return f"{outcome}: {self.reason.text}{size}"


class Explainer:
    """A stretch ends after two quiet seconds, and when an event or the learning starts or ends."""

    def __init__(self) -> None:
        self._open: Stretch | None = None

    def update(self, observation: Observation, in_event: bool) -> Stretch | None:
        """The stretch that this frame closes, if any. `in_event`: an event is open after it."""
        now_s, stretch = observation.offset_s, self._open
        if in_event:
            reason = Reason.MOTION
        else:
            reason = Reason.DISARMED if observation.reason is Reason.MOTION else observation.reason

        closed = None
        if stretch is not None:
            apart = any(
                (reason is kind) != (stretch.reason is kind)
                for kind in (Reason.MOTION, Reason.LEARNING)
            )
            if apart or (not in_event and now_s - stretch.end_s > _GAP_S):
                closed = self.finish()
        if observation.reason is Reason.MOTION or (reason is not Reason.QUIET and not in_event):
            self._extend(observation, reason)
        if closed is not None and in_event and self._open is not None:
            # The frames that it took to confirm the mover are part of its event.
            began_s = min((mover.began_s for mover in observation.movers), default=now_s)
            self._open = replace(self._open, start_s=max(began_s, closed.start_s))
            closed = replace(closed, end_s=min(closed.end_s, began_s))
            return closed if closed.end_s - closed.start_s > _GAP_S / 2 else None
        return closed

    def finish(self) -> Stretch | None:
        stretch, self._open = self._open, None
        return stretch

    def _extend(self, observation: Observation, reason: Reason) -> None:
        now_s = observation.offset_s
        stretch = self._open or Stretch(now_s, now_s, reason, 0.0, ())
        if NEARNESS[reason] > NEARNESS[stretch.reason]:
            stretch = Stretch(stretch.start_s, now_s, reason, 0.0, ())
        area, zones = stretch.area, dict.fromkeys(stretch.zones)
        if reason is stretch.reason:
            for sighting in observation.sightings:
                if sighting.reason is observation.reason:
                    area = max(area, sighting.area)
                    zones.update(dict.fromkeys(sighting.zones))
        self._open = Stretch(stretch.start_s, now_s, stretch.reason, area, tuple(zones))
