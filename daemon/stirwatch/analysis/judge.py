"""Decides which tracks are coherent movers, and when one must prove itself again."""

import math
from collections.abc import Sequence

from stirwatch.analysis.clutter import Clutter
from stirwatch.analysis.track import MAX_AREA_RATIO, STILL_FOR_GOOD_S, Track
from stirwatch.model.observation import Reason

_STEPS_NEEDED = 3
_STEPPING_OF_CONFIRM = 0.75  # standing about and then one lurch is not enough
_LOOK_AROUND_S = 1.0  # after learning, before which the first ripple has no clutter to be one of
# A glint or a moth soon goes. Anybody who looks this small is far off, and long in view.
_SPECK_AREA = 0.001
_SPECK_PATIENCE = 2
_CLUTTER_FREE = 2.0  # a mover's own stray pieces make this much
_STEPS_PER_DOUBLING = 3
_SMALLEST_SIZE_OF_WIDTH = 0.05
_DOUBLINGS_TO_RECHECK = 2
_RECHECK_S = 0.5
_TRUSTED_AFTER_REST_S = 10.0  # somebody who sits shows in scraps, but rain never rests
# Something this large has nowhere to go, so it is enough that it keeps stirring.
_CLOSE_UP_AREA = 0.3
_CLOSE_UP_STIRRING_S = 1.0


class Judge:
    def __init__(self, width: int, height: int, confirm_s: float) -> None:
        self.confirm_s = confirm_s
        self.clutter = Clutter(width)
        self._width, self._height = width, height

    def verdict(self, track: Track, live: Sequence[Track]) -> Reason:
        """On a track that has just been seen, among all the `live` ones."""
        if track.confirmed and self._has_lapsed(track, live):
            track.start_over()
        if not track.confirmed:
            if doubt := self._doubt(track, live):
                return doubt
            track.confirm()
        return Reason.MOTION if track.stirring else Reason.STOPPED

    def _doubt(self, track: Track, live: Sequence[Track]) -> Reason | None:
        is_speck = track.usual_area < _SPECK_AREA * self._width * self._height
        if (
            track.age_s < self.confirm_s * (_SPECK_PATIENCE if is_speck else 1)
            or track.misses > track.sightings
        ):
            return Reason.TOO_BRIEF
        if track.seen_s - self.clutter.since_s < _LOOK_AROUND_S:
            return Reason.TOO_BRIEF
        close_up = track.shape.area >= _CLOSE_UP_AREA * self._width * self._height
        if close_up and track.stirring_for_s >= _CLOSE_UP_STIRRING_S:
            return None
        if track.steps < _STEPS_NEEDED:
            return Reason.IN_PLACE
        if track.seen_s - track.first_step_s < _STEPPING_OF_CONFIRM * self.confirm_s:
            return Reason.TOO_BRIEF
        doublings = self._clutter_doublings(track, live)
        size_px = max(math.sqrt(track.shape.area), _SMALLEST_SIZE_OF_WIDTH * self._width)
        if (
            track.steps < _STEPS_NEEDED + int(_STEPS_PER_DOUBLING * doublings)
            or track.furthest_px < doublings * size_px
        ):
            return Reason.RESTLESS
        return None

    def _has_lapsed(self, track: Track, live: Sequence[Track]) -> bool:
        """Whether a confirmed track may no longer be on its mover, and must prove itself again."""
        if track.seen_s - track.stirred_s > STILL_FOR_GOOD_S:
            return True
        dwindled = track.shape.area * MAX_AREA_RATIO < track.usual_area
        if dwindled and track.shape.touches_border(self._width, self._height):
            return True
        if (
            track.seen_s - track.checked_s < _RECHECK_S
            or track.seen_s - track.rested_s < _TRUSTED_AFTER_REST_S
        ):
            return False
        track.checked_s = track.seen_s
        # Twice running, since for a moment anybody's mask may be in pieces.
        was_suspect = track.suspect
        track.suspect = self._clutter_doublings(track, live) > _DOUBLINGS_TO_RECHECK
        return was_suspect and track.suspect

    def _clutter_doublings(self, track: Track, live: Sequence[Track]) -> float:
        return math.log2(max(1.0, self.clutter.around(track, live) / _CLUTTER_FREE))
