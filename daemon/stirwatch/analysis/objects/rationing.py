"""Which tracks the model is asked about, and when. Time is the source's, so a scan repeats."""

import math
from dataclasses import dataclass

from stirwatch.model.observation import Observation, Reason, Sighting

# After each look at a track. A first look is often at half a figure, at the picture's edge.
_PAUSES_S = (0.5, 0.5, 1.0, 2.0, 4.0, 8.0)
_SLOW_PAUSE_S = 30.0
_NEARER = 2.0  # a track that has grown by this much is worth a look, however many it has had
_FORGET_AFTER_S = 60.0
_MOST_IN_A_FRAME = 3

MOVER_LOOKS, MOVER_LOOKS_PER_S = 20, 1.0
DOUBT_LOOKS, DOUBT_LOOKS_PER_S = 8, 0.1


class _Allowance:
    """A token bucket."""

    def __init__(self, most: int, per_s: float) -> None:
        self._most, self._per_s = most, per_s
        self._left, self._counted_s = float(most), 0.0

    def take(self, now_s: float) -> bool:
        self._left = min(self._most, self._left + (now_s - self._counted_s) * self._per_s)
        self._counted_s = now_s
        if has_one := self._left >= 1:
            self._left -= 1
        return has_one


@dataclass(slots=True)
class _History:
    seen_s: float
    looks: int = 0
    looked_s: float = -math.inf
    largest_area: float = 0.0  # at any look
    as_mover: bool = False

    def is_due(self, sighting: Sighting, now_s: float) -> bool:
        pause_s = _PAUSES_S[self.looks - 1] if 0 < self.looks <= len(_PAUSES_S) else _SLOW_PAUSE_S
        is_new_mover = sighting.reason is Reason.MOTION and not self.as_mover
        if is_new_mover or sighting.area >= _NEARER * self.largest_area:
            pause_s = _PAUSES_S[0]
        elif sighting.reason is Reason.STOPPED and self.looks > len(_PAUSES_S):
            return False
        return now_s - self.looked_s >= pause_s - 1e-3


class Rationing:
    """Doubtful tracks have an allowance of their own, so a blizzard can't use up a visitor's."""

    def __init__(self) -> None:
        self._tracks: dict[int, _History] = {}
        self._for_movers = _Allowance(MOVER_LOOKS, MOVER_LOOKS_PER_S)
        self._for_doubts = _Allowance(DOUBT_LOOKS, DOUBT_LOOKS_PER_S)

    def choose(self, seen: Observation) -> list[Sighting]:
        """Those to look at in this frame. A track is left alone once it is a person."""
        now_s, due = seen.offset_s, []
        self._tracks = {
            track: past
            for track, past in self._tracks.items()
            if now_s - past.seen_s < _FORGET_AFTER_S
        }
        for sighting in seen.sightings:
            if sighting.is_candidate and sighting.kind != "person":
                past = self._tracks.get(sighting.track) or _History(now_s)
                past.seen_s = now_s
                if past.is_due(sighting, now_s):
                    due.append((sighting, past))
        due.sort(key=lambda each: (each[0].kind is not None, each[1].looks, -each[0].area))
        chosen: list[Sighting] = []
        for sighting, past in due:
            is_mover = sighting.reason is Reason.MOTION
            allowance = self._for_movers if is_mover else self._for_doubts
            if len(chosen) < _MOST_IN_A_FRAME and allowance.take(now_s):
                self._tracks[sighting.track] = past
                past.looks, past.looked_s = past.looks + 1, now_s
                past.largest_area = max(past.largest_area, sighting.area)
                past.as_mover |= is_mover
                chosen.append(sighting)
        return chosen
