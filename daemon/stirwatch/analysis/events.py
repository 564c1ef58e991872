"""The event state machine: observations in, changes out. No clock and no I/O."""

import math
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from stirwatch.analysis.detector import HINDSIGHT_S
from stirwatch.model.observation import Observation, PathPoint, Reason
from stirwatch.model.records import Box, Kind
from stirwatch.settings.detection import EventSettings

MAX_EVENT_TRACKS = 16
# Each new peak makes somebody keep a frame, so a peak must clearly beat the last.
_PEAK_MARGIN = 1.1


class TrackPath(Struct, frozen=True):
    track: int
    points: tuple[PathPoint, ...]


class Event(Struct, frozen=True):
    """An event so far. Areas and boxes are fractions of the picture."""

    start_s: float  # when the motion began, which is before it was confirmed
    last_seen_s: float
    cause: Literal["motion", "trigger"]
    continues: bool  # it takes over from an event that reached the maximum length
    zones: tuple[str, ...]  # all that it has touched, in that order
    active_zones: tuple[str, ...]  # those with motion in the quiet gap before `last_seen_s`
    boxes: tuple[Box, ...]  # of the movers when last seen
    area: float
    peak_s: float
    peak_area: float
    peak_boxes: tuple[Box, ...]
    tracks: tuple[TrackPath, ...]
    occupied_s: float = 0.0  # when a mover, or what may be one, was last in view, even still
    objects: tuple[Kind, ...] = ()
    end_reason: str | None = None


class Change(NamedTuple):
    kind: Literal["start", "peak", "end"]
    event: Event


class EventMachine:
    def __init__(self, settings: EventSettings) -> None:
        self.current: Event | None = None
        self._settings = settings
        self._trigger_for_s: float | None = None
        self._triggered_until_s = -math.inf
        self._earliest_start_s = -math.inf
        self._zones_seen_s: dict[str, float] = {}
        self._movers: set[int] = set()  # of the open event
        self._stood_s: dict[int, float] = {}  # when each of them was last seen still
        self._vanished_s = 0.0  # the latest of those for a mover that has not been seen since

    def reconfigure(self, settings: EventSettings) -> None:
        self._settings = settings

    def trigger(self, duration_s: float = 0.0) -> None:
        """Count the next frame, and those for `duration_s` after it, as motion."""
        self._trigger_for_s = max(duration_s, self._trigger_for_s or 0.0)

    def note_kind(self, track: int, kind: Kind) -> None:
        """For a mover that may have left by the time that its kind is known."""
        if (event := self.current) and track in self._movers and kind not in event.objects:
            self.current = replace(event, objects=(*event.objects, kind))

    def start_nothing_before(self, offset_s: float) -> None:
        self._earliest_start_s = max(self._earliest_start_s, offset_s)

    def earliest_start_s(self, now_s: float, began_s: float) -> float:
        """When the next event would be dated, if it were of something that began then."""
        # Something long in view, but outside the zones or too small, only now counts as motion.
        longest_ago_s = now_s - self._settings.confirm_s - HINDSIGHT_S
        after_s = self.current.last_seen_s if self.current else self._earliest_start_s
        return min(now_s, max(began_s, longest_ago_s, after_s))

    def update(self, observation: Observation, armed: bool = True) -> list[Change]:
        now_s = observation.offset_s
        if not armed:
            changes = self.finish("disarmed")
            self.start_nothing_before(now_s)
            return changes
        if self._trigger_for_s is not None:
            self._triggered_until_s = max(self._triggered_until_s, now_s + self._trigger_for_s)
            self._trigger_for_s = None
        active = observation.reason is Reason.MOTION or now_s <= self._triggered_until_s
        event = self.current
        if event is None:
            return [self._start(observation, continues=False)] if active else []

        if not active:
            return self._wait(event, observation)
        if now_s - event.start_s >= self._settings.max_length_s:
            ended = self._end(replace(event, last_seen_s=now_s, occupied_s=now_s), "max_length")
            return [ended, self._start(observation, continues=True)]
        self.current = event = self._extend(event, observation)
        if event.area <= event.peak_area * _PEAK_MARGIN:
            return []
        self.current = _at_peak(event, now_s)
        return [Change("peak", self.current)]

    def finish(self, reason: str) -> list[Change]:
        """End the open event, if any, and drop any trigger."""
        self._trigger_for_s, self._triggered_until_s = None, -math.inf
        return [self._end(self.current, reason)] if self.current else []

    def _wait(self, event: Event, observation: Observation) -> list[Change]:
        """Nothing moves. The event goes on while one of its movers is still there."""
        now_s, settings = observation.offset_s, self._settings
        in_view = {each.track for each in observation.sightings if each.is_candidate}
        if in_view:
            self.current = event = replace(event, occupied_s=now_s)
        standing, hidden = in_view & self._movers, self._movers.intersection(observation.hidden)
        for each in observation.sightings:
            if each.track in standing and 4 * each.area >= event.peak_area:  # not a scrap
                self._stood_s[each.track] = now_s
        # The tracker gives a mover up after `linger` without a sign of life.
        is_awaited = settings.linger_s > settings.quiet_gap_s and (standing or hidden)
        if now_s - event.last_seen_s >= settings.quiet_gap_s and not is_awaited:
            return [self._end(event, "quiet")]
        self._vanished_s = max((self._stood_s.get(track, 0.0) for track in hidden), default=0.0)
        if now_s - event.start_s >= settings.max_length_s:
            return [self._end(event, "max_length")]
        return []

    def _start(self, observation: Observation, continues: bool) -> Change:
        now_s = observation.offset_s
        movers = observation.movers
        began_s = min((mover.began_s for mover in movers), default=now_s)
        start_s = self.earliest_start_s(now_s, began_s)
        cause: Literal["motion", "trigger"] = "motion" if movers else "trigger"
        blank = Event(start_s, now_s, cause, continues, (), (), (), 0.0, now_s, 0.0, (), ())
        self.current = _at_peak(self._extend(blank, observation), now_s)
        return Change("start", self.current)

    def _extend(self, event: Event, observation: Observation) -> Event:
        now_s = observation.offset_s
        movers = observation.movers
        paths = {path.track: path for path in event.tracks}
        for mover in movers:
            self._movers.add(mover.track)
            self._zones_seen_s.update(dict.fromkeys(mover.zones, now_s))
            if mover.track in paths or len(paths) < MAX_EVENT_TRACKS:
                paths[mover.track] = TrackPath(mover.track, mover.path)
        return replace(
            event,
            last_seen_s=now_s,
            occupied_s=now_s,
            objects=tuple(dict.fromkeys((*event.objects, *(m.kind for m in movers if m.kind)))),
            zones=tuple(self._zones_seen_s),
            active_zones=tuple(
                name
                for name, seen_s in self._zones_seen_s.items()
                if now_s - seen_s < self._settings.quiet_gap_s
            ),
            boxes=tuple(mover.box for mover in movers),
            area=sum(mover.area for mover in movers),
            tracks=tuple(paths.values()),
        )

    def _end(self, event: Event, reason: str) -> Change:
        # Somebody who paused and then vanished was there until then. A parked car fades later.
        if 0 < self._vanished_s - event.last_seen_s <= 2 * self._settings.quiet_gap_s:
            event = replace(event, last_seen_s=self._vanished_s)
        self.current = None
        self._earliest_start_s = event.last_seen_s
        self._zones_seen_s, self._movers, self._stood_s = {}, set(), {}
        return Change("end", replace(event, end_reason=reason))


def _at_peak(event: Event, now_s: float) -> Event:
    return replace(event, peak_s=now_s, peak_area=event.area, peak_boxes=event.boxes)
