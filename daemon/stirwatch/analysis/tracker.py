"""Keeps the tracks: continues them with each look's blobs, starts new ones, drops old ones."""

import math

from segcore import Result
from stirwatch.analysis.matching import STIRRING, claim, grouped
from stirwatch.analysis.places import Places
from stirwatch.analysis.shapes import Shape
from stirwatch.analysis.track import MAX_AREA_RATIO, State, Track
from stirwatch.settings.detection import EventSettings

# These bound the work in a look, whatever the weather. The largest blobs are the ones kept.
MAX_BLOBS = 24
MAX_TRACKS = 32

_FEW_BLOBS = 6  # among more, neighbours are neighbours by chance
_FEW_RIVALS = 2
_LOST_AFTER_S = 0.25, 1.0  # as long as it had been followed, within these limits
_HIDDEN_FOR_QUIET_GAPS = 2


class Tracker:
    def __init__(self, width: int, height: int, timing: EventSettings) -> None:
        self._width, self._height = width, height
        self._numbered = 0
        self._looked_s = -math.inf
        self.reconfigure(timing)
        self.forget()

    def reconfigure(self, timing: EventSettings) -> None:
        linger_s = max(timing.linger_s, timing.quiet_gap_s)
        self._patience_s = timing.quiet_gap_s, linger_s
        self._hidden_for_s = min(linger_s, _HIDDEN_FOR_QUIET_GAPS * timing.quiet_gap_s)

    def forget(self) -> None:
        self.tracks: list[Track] = []
        self._places = Places(self._width, self._height)

    def update(self, result: Result, min_area_px: float, now_s: float) -> list[Track]:
        """The tracks seen in this look, with their evidence brought up to date."""
        free = [
            Shape.of(index, blob)
            for index, blob in enumerate(result.blobs[:MAX_BLOBS])
            if blob.area >= min_area_px
        ]
        movers = sum(track.state is State.MOVING for track in self.tracks)
        stirring = sum(blob.moving > STIRRING for blob in result.blobs[:MAX_BLOBS])
        is_calm = stirring <= _FEW_BLOBS
        if is_calm and movers < 2:
            free = grouped(free)
        width, height = self._width, self._height
        matched, unseen = [], []
        self.tracks.sort(key=_rank)
        for track in self.tracks:
            if free and (pieces := claim(track, free, now_s, (width, height), is_calm)):
                free = [shape for shape in free if shape not in pieces]
                matched.append((track, Shape.join(pieces)))
            else:
                unseen.append(track)
        for shape in free:
            self._numbered += 1
            matched.append((Track(self._numbered, shape, now_s, width, height), shape))
        strays = [
            (shape, track.evidence.seen_for_s)
            for track, shape in matched
            if shape.changed > STIRRING and not track.is_visitor
        ]
        seen = []
        for track, shape in matched:
            rivals_s, habit = _rivals_s(shape, strays), self._places.count(shape, now_s)
            is_doubtful = track.state is State.HIDDEN or track.is_scrap(shape)
            if track.is_visitor and track.is_overdue(now_s, *self._patience_s):
                track.give_up()
            elif (
                track.is_visitor
                and is_doubtful
                and (len(rivals_s) + habit > _FEW_RIVALS or self._has_left(track))
            ):
                unseen.append(track)  # rain must not inherit the track of somebody who has gone
                continue
            gap = min(track.shape.area / shape.area, 1.0) if track.seen_s < self._looked_s else 0.0
            # Rivals that have not lasted as long as it has count for less.
            lasted_s = track.evidence.seen_for_s + _LOST_AFTER_S[0]
            crowd = sum([min((each + _LOST_AFTER_S[0]) / lasted_s, 1.0) for each in rivals_s])
            track.evidence.add_look(shape, now_s - track.seen_s, gap, crowd, habit)
            if track.seen_s < now_s:
                track.follow(shape, now_s)
            seen.append(track)
        bodies = [track.body for track in seen if track.state is State.MOVING]
        kept = [track for track in unseen if self._is_awaited(track, bodies, now_s)]
        self.tracks = seen + kept[: MAX_TRACKS - len(seen)]
        self._looked_s = now_s
        return seen

    def _is_awaited(self, track: Track, movers: list[Shape], now_s: float) -> bool:
        """Whether to keep a track that this look didn't find."""
        body, unseen_s = track.body, now_s - track.seen_s
        if not track.is_visitor:
            shortest_s, longest_s = _LOST_AFTER_S
            if unseen_s <= min(max(track.evidence.seen_for_s, shortest_s), longest_s):
                return True
            # Neither a mover that was lost nor a scrap of one says anything about the place.
            went_nowhere = track.evidence.looks > 1 and track.evidence.furthest_px < body.length
            if went_nowhere and not any(
                other.is_visitor and other.is_beside(body) for other in self.tracks
            ):
                self._places.note(body, track.usual_area, now_s)
            return False
        # A mover close by has taken it in, or is the same one, found again.
        if self._has_left(track) or any(
            track.is_beside(mover) and not track.is_scrap(mover) for mover in movers
        ):
            return False
        if unseen_s <= _LOST_AFTER_S[0]:
            return True
        track.state = State.HIDDEN
        if track.is_standing:
            return not track.is_overdue(now_s, *self._patience_s)  # it faded where it stood
        # It vanished on the move: behind something, unless it was a piece of another mover.
        is_inside = not body.touches_border(self._width, self._height)
        return is_inside and not movers and unseen_s < self._hidden_for_s

    def _has_left(self, track: Track) -> bool:
        """Whether it was last seen within a second of crossing the border."""
        body, (x_per_s, y_per_s) = track.body, track.velocity or (0.0, 0.0)
        # A mask that crumbles seems to move too, but not by its whole breadth in a second.
        is_fast = track.state is State.MOVING and (
            abs(x_per_s) > body.right - body.left or abs(y_per_s) > body.bottom - body.top
        )
        if not (is_fast or body.touches_border(self._width, self._height)):
            return False
        return not (0 < body.x + x_per_s < self._width and 0 < body.y + y_per_s < self._height)


def _rank(track: Track) -> tuple[bool, bool, int]:
    """Moving visitors choose their blobs first, then other visitors; and the largest first."""
    return not track.is_visitor, track.state is not State.MOVING, -track.body.area


def _rivals_s(shape: Shape, strays: list[tuple[Shape, float]]) -> list[float]:
    """The ages of the unsure things of about its size, or larger, that stir elsewhere."""
    least_area, near_px = shape.area / MAX_AREA_RATIO, shape.length / 4
    return [
        age_s
        for other, age_s in strays
        if other.area > least_area and other.gap_px(shape) > near_px
    ]
