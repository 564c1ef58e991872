"""Says what is in the open event: `object` and `presence` records, and frames that show it."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from stirwatch.analysis.objects.crops import is_whole
from stirwatch.model.bus import Bus
from stirwatch.model.observation import Analysis, Highlight, Reason, Sighting
from stirwatch.model.records import Kind, Object, Presence, rounded
from stirwatch.model.signals import Signal

_WAIT_FOR_WHOLE_S = 0.8  # for something to come round a door, or in from the picture's edge
_STILL_EMERGING = 1.15  # its area, over that at the look before
_BETWEEN_LIKE_PICTURES_S = 5.0  # of a kind that is already in view, as in a crowd


@dataclass(slots=True)
class _Portrait:
    """The best view so far of something that has no snapshot yet."""

    sighting: Sighting
    analysis: Analysis
    due_s: float

    def is_done_after(self, seen: Sighting | None, analysis: Analysis) -> bool:
        """Takes each look, with the track if it is in it."""
        now_s, best = analysis.observation.offset_s, self.sighting
        if seen and now_s > self.analysis.observation.offset_s:
            if _is_better(seen, best):
                self.sighting, self.analysis = seen, analysis
            if is_whole(self.sighting.box) and seen.area < _STILL_EMERGING * best.area:
                return True
        return now_s >= self.due_s


class Announcer:
    """One for each event."""

    def __init__(self, event: int, bus: Bus, highlights: Signal[Highlight]) -> None:
        self.event = event
        self._bus, self._highlights = bus, highlights
        self._tracks: set[int] = set()
        self._kinds: dict[int, Kind] = {}
        self._portraits: dict[Kind, _Portrait] = {}
        self._portrayed_s: dict[Kind, float] = {}
        # Only time with motion counts, so somebody who stands still is not taken to have left.
        self._motion_s = 0.0
        self._now_s: float | None = None
        self._seen_s: dict[tuple[Kind, str], float] = {}
        self._present: dict[Kind, tuple[str, ...]] = {}

    def admit(self, movers: Iterable[Sighting]) -> None:
        self._tracks.update(mover.track for mover in movers)

    def has(self, track: int) -> bool:
        return track in self._tracks

    def zones_with(self, kind: Kind) -> tuple[str, ...]:
        return self._present.get(kind, ())

    def announce(
        self, kind: Kind, confidence: float, sighting: Sighting, analysis: Analysis
    ) -> None:
        """`sighting` is of one of the event's tracks, in `analysis`."""
        now_s = analysis.observation.offset_s
        if self._kinds.get(sighting.track) in (kind, "person"):
            return
        self._kinds[sighting.track] = kind
        self._bus.publish(
            Object(
                offset_s=now_s,
                event=self.event,
                track=sighting.track,
                kind=kind,
                confidence=round(confidence, 2),
                box=rounded(sighting.box),
                zones=sighting.zones,
            )
        )
        is_news = self._note(kind, sighting) or kind not in self._portrayed_s
        if is_news or now_s - self._portrayed_s[kind] >= _BETWEEN_LIKE_PICTURES_S:
            if kind in self._portraits:
                self._portray(kind)
            self._portrayed_s[kind] = now_s
            self._portraits[kind] = _Portrait(sighting, analysis, now_s + _WAIT_FOR_WHOLE_S)

    def follow(self, analysis: Analysis, quiet_gap_s: float) -> None:
        """Takes each look of the event, after any `announce`."""
        seen = analysis.observation
        if seen.reason is Reason.MOTION and self._now_s is not None:
            self._motion_s += seen.offset_s - self._now_s
        self._now_s, arrived = seen.offset_s, set()
        sightings = {each.track: each for each in seen.sightings if each.track in self._kinds}
        for track, sighting in sightings.items():
            kind = self._kinds[track]
            is_there = sighting.reason is Reason.MOTION or self._is_present(kind, sighting)
            if is_there and self._note(kind, sighting):
                arrived.add(kind)
        self._tell_presence(seen.offset_s, quiet_gap_s)
        for kind, portrait in list(self._portraits.items()):
            is_done = portrait.is_done_after(sightings.get(portrait.sighting.track), analysis)
            if is_done or kind in arrived:  # a kind's own picture comes before that of its arrival
                self._portray(kind)
        if arrived:
            self._highlights.send(Highlight("zone", self.event, self._labelled(analysis)))

    def finish(self) -> None:
        for kind in list(self._portraits):
            self._portray(kind)

    def _is_present(self, kind: Kind, sighting: Sighting) -> bool:
        return all((kind, zone) in self._seen_s for zone in sighting.zones)

    def _note(self, kind: Kind, sighting: Sighting) -> bool:
        """True if that kind is new to one of its zones."""
        is_news = not self._is_present(kind, sighting)
        self._seen_s |= {(kind, zone): self._motion_s for zone in sighting.zones}
        return is_news

    def _tell_presence(self, now_s: float, quiet_gap_s: float) -> None:
        self._seen_s = {
            key: at_s for key, at_s in self._seen_s.items() if self._motion_s - at_s <= quiet_gap_s
        }
        present: dict[Kind, tuple[str, ...]] = {}
        for kind, zone in self._seen_s:
            present[kind] = (*present.get(kind, ()), zone)
        if present != self._present:
            self._present = present
            self._bus.publish(Presence(offset_s=now_s, event=self.event, objects=present))

    def _portray(self, kind: Kind) -> None:
        analysis = self._portraits.pop(kind).analysis
        self._highlights.send(Highlight("object", self.event, self._labelled(analysis)))

    def _labelled(self, analysis: Analysis) -> Analysis:
        """With what has been found out since that frame, when a track may have been in doubt."""
        seen = analysis.observation
        sightings = (
            replace(each, kind=self._kinds[each.track], reason=Reason.MOTION)
            if each.track in self._kinds
            else each
            for each in seen.sightings
        )
        return replace(analysis, observation=replace(seen, sightings=tuple(sightings)))


def _is_better(new: Sighting, old: Sighting) -> bool:
    """A scrap of a figure is clear of the edges too, so a view may not be much smaller."""
    wholeness = is_whole(new.box) - is_whole(old.box)
    if wholeness < 0 or not set(old.zones) <= set(new.zones):
        return False
    return new.area > old.area * (0.8 if wholeness > 0 else 1.0)
