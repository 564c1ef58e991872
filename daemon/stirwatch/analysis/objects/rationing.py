"""Which tracks the model is asked about, and when. Time is the source's, so a scan repeats."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from stirwatch.model.observation import Observation, Reason, Sighting

# After each look at a track. A first look is often at half a figure, at the picture's edge.
_PAUSES_S = (0.5, 0.5, 1.0, 2.0, 4.0, 8.0)
_SLOW_PAUSE_S = 30.0
_LOOKS_IF_SETTLED = 3  # labelled or still: a bicycle may yet show its rider
_LOOKS_BESIDE_PERSON = 2  # it is often a piece of them, and the alert has gone out
_NEARER = 2.0  # a track that has grown by this much is worth a look, however many it has had
_RESTED_S = 3.0
_FORGET_AFTER_S = 60.0
_MOST_IN_A_FRAME = 3

MOVER_LOOKS, MOVER_LOOKS_PER_S = 20, 1.0
DOUBT_LOOKS, DOUBT_LOOKS_PER_S = 8, 0.1


class _Allowance:
    """A token bucket, whose lower half is kept for what is urgent."""

    def __init__(self, most: int, per_s: float) -> None:
        self._most, self._per_s = most, per_s
        self._left, self._counted_s = float(most), 0.0

    def take(self, now_s: float, is_urgent: bool) -> bool:
        self._left = min(self._most, self._left + (now_s - self._counted_s) * self._per_s)
        self._counted_s = now_s
        if has_one := self._left >= 1 + (0 if is_urgent else self._most / 2):
            self._left -= 1
        return has_one


@dataclass(slots=True)
class _History:
    seen_s: float = 0.0
    moved_s: float = math.inf
    has_stood_upright: bool = False
    looks: int = 0
    looked_s: float = -math.inf
    largest_area: float = 0.0  # at any look
    as_mover: bool = False

    def follow(self, sighting: Sighting, is_upright: bool, now_s: float) -> None:
        """Somebody who gets out of a car may carry its track on, so a change starts it afresh."""
        self.seen_s = now_s
        if sighting.reason is Reason.MOTION:
            has_risen = is_upright and not self.has_stood_upright
            has_set_off = sighting.kind and now_s - self.moved_s >= _RESTED_S
            if self.looks >= _LOOKS_IF_SETTLED and (has_risen or has_set_off):
                self.looks = 0
            self.moved_s = now_s
            self.has_stood_upright |= is_upright

    def is_due(self, sighting: Sighting, now_s: float, is_beside_person: bool) -> bool:
        is_mover, waited_s = sighting.reason is Reason.MOTION, now_s - self.looked_s + 1e-3
        if is_beside_person and (self.looks >= _LOOKS_BESIDE_PERSON or not is_mover):
            return False
        is_nearer = sighting.area >= _NEARER * self.largest_area
        if not self.looks or is_nearer or (is_mover and not self.as_mover):
            return waited_s >= _PAUSES_S[0]
        if (sighting.kind or sighting.reason is Reason.STOPPED) and self.looks >= _LOOKS_IF_SETTLED:
            return False
        if self.looks <= len(_PAUSES_S):
            return waited_s >= _PAUSES_S[self.looks - 1]
        return is_mover and waited_s >= _SLOW_PAUSE_S

    def note_look(self, sighting: Sighting, now_s: float) -> None:
        self.looks, self.looked_s = self.looks + 1, now_s
        self.largest_area = max(self.largest_area, sighting.area)
        self.as_mover |= sighting.reason is Reason.MOTION


class Rationing:
    """Neither a blizzard nor a busy street can use up a visitor's looks.

    Doubtful tracks have an allowance of their own. A track is urgent if it stands upright, or has
    no label and is alone in a zone.
    """

    def __init__(self) -> None:
        self._tracks: dict[int, _History] = {}
        self._for_movers = _Allowance(MOVER_LOOKS, MOVER_LOOKS_PER_S)
        self._for_doubts = _Allowance(DOUBT_LOOKS, DOUBT_LOOKS_PER_S)

    def choose(self, seen: Observation, aspect: float, peopled: Collection[str]) -> list[Sighting]:
        """Those to look at. `aspect` is the picture's, and `peopled` zones have a known person."""
        now_s, due = seen.offset_s, []
        self._tracks = {n: t for n, t in self._tracks.items() if now_s - t.seen_s < _FORGET_AFTER_S}
        candidates = [
            each for each in seen.sightings if each.is_candidate and each.kind != "person"
        ]
        in_zone = Counter(zone for each in candidates for zone in each.zones)
        for sighting in candidates:
            past = self._tracks.get(sighting.track) or _History()
            is_upright = sighting.box[3] > aspect * sighting.box[2]
            past.follow(sighting, is_upright, now_s)
            if past.is_due(sighting, now_s, all(zone in peopled for zone in sighting.zones)):
                is_alone = any(in_zone[zone] == 1 for zone in sighting.zones)
                due.append((is_upright or (is_alone and not sighting.kind), past, sighting))
        due.sort(key=lambda each: (not each[0], each[1].looks, -each[2].area))
        chosen: list[Sighting] = []
        for is_urgent, past, sighting in due:
            allowance = self._for_movers if sighting.reason is Reason.MOTION else self._for_doubts
            if len(chosen) < _MOST_IN_A_FRAME and allowance.take(now_s, is_urgent):
                self._tracks[sighting.track] = past
                past.note_look(sighting, now_s)
                chosen.append(sighting)
        return chosen
