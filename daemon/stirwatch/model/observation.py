"""What detection makes of one frame. Places and sizes are fractions of the picture."""

import math
from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct

from segcore import Result
from stirwatch.model.records import Box, Kind, Moment
from stirwatch.model.video import Frame, Picture

PathPoint = tuple[float, float, float]  # offset_s, x, y


class Reason(StrEnum):
    """Why activity is or isn't motion, from the furthest from an event to the nearest."""

    QUIET = "quiet"
    LEARNING = "learning"
    TOO_SMALL = "too_small"
    OUTSIDE_ZONES = "outside_zones"
    LIGHT = "light"
    TOO_LARGE = "too_large"
    TOO_BRIEF = "too_brief"
    IN_PLACE = "in_place"
    RESTLESS = "restless"
    FAINT = "faint"
    STOPPED = "stopped"
    DISARMED = "disarmed"
    MOTION = "motion"

    @property
    def text(self) -> str:
        return _TEXTS[self]


NEARNESS = {reason: rank for rank, reason in enumerate(Reason)}

_TEXTS = {
    Reason.QUIET: "nothing changed",
    Reason.LEARNING: "the background was still being learnt",
    Reason.TOO_SMALL: "smaller than min_size",
    Reason.OUTSIDE_ZONES: "outside every zone",
    Reason.LIGHT: "the light changed",
    Reason.TOO_LARGE: "larger than max_size",
    Reason.TOO_BRIEF: "gone too soon to be sure of, like rain or an insect",
    Reason.IN_PLACE: "changed without going anywhere, like a flicker or a swaying bush",
    Reason.RESTLESS: "moved too little for a place where much else stirs, like leaves or snow",
    Reason.FAINT: "too faint to be sure of, which more sensitivity would help",
    Reason.STOPPED: "something that had moved stood still",
    Reason.DISARMED: "something moved while the camera was disarmed",
    Reason.MOTION: "something moved",
}


class Sighting(Struct, frozen=True):
    """One track, as seen in one frame."""

    track: int
    box: Box
    centre: tuple[float, float]
    area: float
    zones: tuple[str, ...]  # those that it is in, and whose size limits it meets
    reason: Reason
    began_s: float
    path: tuple[PathPoint, ...]  # its way here, at most a few dozen points
    score: float = 0.0  # the log-odds that it is a visitor
    is_candidate: bool = False  # at least doubtful: in a zone, and over the lower level
    kind: Kind | None = None


class ZoneActivity(Struct, frozen=True):
    name: str
    activity: float  # the area of the largest thing in the zone
    trigger_level: float  # the zone's min_size
    reason: Reason


class Observation(Struct, frozen=True):
    offset_s: float
    result: Result
    sightings: tuple[Sighting, ...]
    zones: tuple[ZoneActivity, ...]
    reason: Reason  # the nearest that anything came to an event
    area: float  # of the largest blob
    stirring_from_s: float = math.inf  # the earliest `began_s` of any track, seen now or not
    hidden: tuple[
        int, ...
    ] = ()  # visitors' tracks that are out of sight, but were not seen to leave

    @property
    def movers(self) -> list[Sighting]:
        return [sighting for sighting in self.sightings if sighting.reason is Reason.MOTION]


class Analysis(Struct, frozen=True):
    """Call `background` only inside the listener. The rest may be kept."""

    frame: Frame
    picture: Picture  # at the analysis size, with privacy zones not yet blanked
    observation: Observation
    event: int | None  # the open event's id
    background: Callable[[], Picture]  # what has been learnt; costs a picture's worth of work
    undecided_from_s: float = -math.inf  # no span that is yet to open will begin before this


class Highlight(Struct, frozen=True):
    """A frame worth a snapshot. `peak` comes with each new maximum; the event's last one wins."""

    moment: Moment
    event: int
    analysis: Analysis
