"""Keeps the tracks: continues them with each look's blobs, starts new ones, drops old ones."""

import math

from segcore import Result
from stirwatch.analysis.matching import claim, grouped
from stirwatch.analysis.places import Places
from stirwatch.analysis.shapes import Shape
from stirwatch.analysis.track import AT_REST_AFTER_S, MAX_AREA_RATIO, State, Track
from stirwatch.settings.detection import EventSettings

# These bound the work in a look, whatever the weather. The largest blobs are the ones kept.
MAX_BLOBS = 24
MAX_TRACKS = 32

_FEW_BLOBS = 6  # among more, neighbours are neighbours by chance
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
        self._still_for_s = max(timing.linger_s, timing.quiet_gap_s)
        self._hidden_for_s = min(self._still_for_s, _HIDDEN_FOR_QUIET_GAPS * timing.quiet_gap_s)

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
        if len(result.blobs) <= _FEW_BLOBS and movers < 2:
            free = grouped(free)
        width, height = self._width, self._height
        matched, unseen = [], []
        self.tracks.sort(key=_rank)
        for track in self.tracks:
            if free and (pieces := claim(track, free, now_s, width, height)):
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
            if shape.changed > 0 and not track.is_visitor
        ]
        seen = []
        for track, shape in matched:
            crowd, habit = _crowd(track, shape, strays), self._places.count(shape, now_s)
            if track.is_visitor and now_s - track.lived_s > self._still_for_s:
                track.give_up()
            elif (
                track.is_visitor
                and track.is_scrap(shape)
                and (crowd + habit > 1 or self._has_left(track))
            ):
                unseen.append(track)  # rain must not inherit the track of somebody who has gone
                continue
            gap = min(track.shape.area / shape.area, 1.0) if track.seen_s < self._looked_s else 0.0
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
                other.is_visitor and other.body.gap_px(body) < other.body.length / 2
                for other in self.tracks
            ):
                self._places.note(body, track.usual_area, now_s)
            return False
        # A mover close by has taken it in, or is the same one, found again.
        if self._has_left(track) or any(m.gap_px(body) < body.length / 2 for m in movers):
            return False
        if unseen_s <= _LOST_AFTER_S[0]:
            return True
        track.state = State.HIDDEN
        if track.seen_s - track.stirred_s >= AT_REST_AFTER_S:
            return now_s - track.lived_s < self._still_for_s  # it faded where it stood
        # It vanished on the move: behind something, unless it was a piece of another mover.
        is_inside = not body.touches_border(self._width, self._height)
        return is_inside and not movers and unseen_s < self._hidden_for_s

    def _has_left(self, track: Track) -> bool:
        """Whether it was last seen dwindling at the border, or within a second of crossing it."""
        body, (x_per_s, y_per_s) = track.body, track.velocity or (0.0, 0.0)
        if 2 * body.area < track.usual_area and body.touches_border(self._width, self._height):
            return True
        return not (0 < body.x + x_per_s < self._width and 0 < body.y + y_per_s < self._height)


def _rank(track: Track) -> tuple[bool, bool, int]:
    """Visitors choose their blobs first, and among equals the largest."""
    return track.state is State.HIDDEN, not track.is_visitor, -track.body.area


def _crowd(track: Track, shape: Shape, strays: list[tuple[Shape, float]]) -> float:
    """How many unsure things of about its size, or larger, stir elsewhere in the picture.

    Those that have not lasted as long as it has count for less.
    """
    least_area, near_px = shape.area / MAX_AREA_RATIO, shape.length / 4
    lasted_s = track.evidence.seen_for_s + _LOST_AFTER_S[0]
    return sum(
        min((other_s + _LOST_AFTER_S[0]) / lasted_s, 1.0)
        for other, other_s in strays
        if other.area > least_area and other.gap_px(shape) > near_px
    )
