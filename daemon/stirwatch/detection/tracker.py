"""Matches each frame's blobs to tracks, and decides which tracks are coherent movers."""

import math
from collections.abc import Sequence

from segcore import Blob
from stirwatch.detection.clutter import Clutter
from stirwatch.detection.observation import Reason
from stirwatch.detection.shapes import Shape
from stirwatch.detection.track import Track

# These bound the work in a frame, whatever the weather. The largest blobs are the ones kept.
MAX_BLOBS = 24
MAX_TRACKS = 32

_STEPS_NEEDED = 3
_CLUTTER_FREE = 2.0  # a mover's own stray pieces make this much
_STEPS_PER_DOUBLING = 3
_LENGTHS_PER_DOUBLING = 0.75
_SHORTEST_LENGTH_OF_WIDTH = 0.05
_DOUBLINGS_TO_RECHECK = 2
_RECHECK_S = 1.0
_PIECE_GAP_OF_SIZE = 0.25
# In the thing's own lengths a second: a runner or a car in town does about 3.
_TOP_SPEED = 4.0
_TOP_SWERVE = 1.5
_MAX_AREA_RATIO = 4.0
_LOST_AFTER_S = 0.3
_CONFIRMED_LOST_AFTER_S = 1.0
_STILL_FOR_GOOD_S = 30.0
# Something this large has nowhere to go, so it is enough that it keeps stirring.
_CLOSE_UP_AREA = 0.3
_CLOSE_UP_STIRRING_S = 1.0


class Tracker:
    def __init__(self, width: int, height: int, confirm_s: float) -> None:
        self.confirm_s = confirm_s
        self.tracks: list[Track] = []
        self._width, self._height = width, height
        self._clutter = Clutter(width)
        self._numbered = 0

    def update(
        self, blobs: Sequence[Blob], min_area_px: float, now_s: float
    ) -> list[tuple[Track, Reason]]:
        """The tracks seen in this frame, each with its verdict. Blobs come largest first."""
        free = [
            Shape.of(index, blob)
            for index, blob in enumerate(blobs[:MAX_BLOBS])
            if blob.area >= min_area_px
        ]
        seen, missed = [], []
        self.tracks.sort(key=lambda track: (not track.confirmed, -track.shape.area))
        for track in self.tracks:
            if pieces := _claim(track, free, now_s, self._at_border(track)):
                free = [shape for shape in free if shape not in pieces]
                if not track.follow(Shape.join(pieces), now_s):
                    self._clutter.note(track)
                    track.start_over()
                seen.append(track)
            elif not _is_lost(track, now_s):
                track.misses += 1
                missed.append(track)
            elif not track.is_proven:
                self._clutter.note(track)
        for shape in free:
            self._numbered += 1
            seen.append(Track(self._numbered, shape, now_s, self._width, self._height))
        self.tracks = seen + missed[: MAX_TRACKS - len(seen)]
        for track in missed[MAX_TRACKS - len(seen) :]:
            self._clutter.note(track)
        return [(track, self._judge(track, now_s)) for track in seen]

    def _judge(self, track: Track, now_s: float) -> Reason:
        if track.confirmed and self._has_lapsed(track, now_s):
            track.start_over()
        if not track.confirmed:
            if doubt := self._doubt(track, now_s):
                return doubt
            track.confirm()
        return Reason.MOTION if track.stirring else Reason.STOPPED

    def _doubt(self, track: Track, now_s: float) -> Reason | None:
        if track.age_s < self.confirm_s or track.misses > track.sightings:
            return Reason.TOO_BRIEF
        close_up = track.shape.area >= _CLOSE_UP_AREA * self._width * self._height
        if close_up and track.stirring_for_s >= _CLOSE_UP_STIRRING_S:
            return None
        if track.steps < _STEPS_NEEDED:
            return Reason.IN_PLACE
        doublings = self._clutter_doublings(track)
        length = max(track.shape.length, _SHORTEST_LENGTH_OF_WIDTH * self._width)
        if (
            track.steps < _STEPS_NEEDED + int(_STEPS_PER_DOUBLING * doublings)
            or track.furthest_px < _LENGTHS_PER_DOUBLING * doublings * length
        ):
            return Reason.RESTLESS
        return None

    def _has_lapsed(self, track: Track, now_s: float) -> bool:
        """Whether a confirmed track may no longer be on its mover, and must prove itself again."""
        if now_s - track.stirred_s > _STILL_FOR_GOOD_S:
            return True
        if track.shape.area * _MAX_AREA_RATIO < track.usual_area and self._at_border(track):
            return True
        if now_s - track.checked_s < _RECHECK_S:
            return False
        track.checked_s = now_s
        return self._clutter_doublings(track) > _DOUBLINGS_TO_RECHECK

    def _at_border(self, track: Track) -> bool:
        return track.shape.touches_border(self._width, self._height)

    def _clutter_doublings(self, track: Track) -> float:
        return math.log2(max(1.0, self._clutter.around(track, self.tracks) / _CLUTTER_FREE))


def _is_lost(track: Track, now_s: float) -> bool:
    if track.confirmed and track.seen_s - track.stirred_s >= _CONFIRMED_LOST_AFTER_S:
        return now_s - track.stirred_s > _STILL_FOR_GOOD_S  # it faded where it stood
    return now_s - track.seen_s > (_CONFIRMED_LOST_AFTER_S if track.confirmed else _LOST_AFTER_S)


def _claim(track: Track, free: list[Shape], now_s: float, at_border: bool) -> list[Shape]:
    """The blobs that continue a track: all within its expected box, or else the likeliest."""
    last = track.stepped_shape if track.confirmed else track.shape
    shift_x, shift_y = track.predict(now_s)
    left, right = last.left + shift_x, last.right + shift_x
    top, bottom = last.top + shift_y, last.bottom + shift_y
    largest = math.inf if track.confirmed or at_border else last.area * _MAX_AREA_RATIO
    smallest = track.shape.area / _MAX_AREA_RATIO
    inside = [
        shape
        for shape in free
        if left <= shape.x <= right and top <= shape.y <= bottom and shape.area <= largest
    ]
    if len(inside) > 1:
        inside = _together(inside, _PIECE_GAP_OF_SIZE * math.sqrt(last.area))
    if sum(shape.area for shape in inside) >= smallest:
        return inside

    if now_s - track.seen_s > _CONFIRMED_LOST_AFTER_S:
        return []
    speed = _TOP_SPEED if track.velocity is None else _TOP_SWERVE
    reach_px = last.length * (0.5 + speed * (now_s - track.seen_s))
    x, y = last.x + shift_x, last.y + shift_y
    best, best_cost = [], math.inf
    for shape in free:
        if smallest <= shape.area <= largest:
            distance = math.hypot(shape.x - x, shape.y - y) / reach_px
            if distance <= 1:
                cost = distance + abs(math.log(shape.area / last.area))
                if cost < best_cost:
                    best, best_cost = [shape], cost
    return best


def _together(shapes: list[Shape], gap_px: float) -> list[Shape]:
    """The liveliest shape and those close to it. A ghost that it leaves behind drops out."""
    whole, *others = sorted(shapes, key=lambda shape: -shape.area * (shape.changed + 0.01))
    pieces = [whole]
    for shape in others:
        if whole.gap_px(shape) <= gap_px:
            pieces.append(shape)
            whole = Shape.join([whole, shape])
    return pieces
