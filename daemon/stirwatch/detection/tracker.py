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
_STEPS_PER_DOUBLING_OF_CLUTTER = 2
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
            if pieces := _claim(track, free, now_s):
                free = [shape for shape in free if shape not in pieces]
                if track.follow(Shape.join(pieces), now_s):
                    self._clutter.note(track.number, track.shape, now_s)
                seen.append(track)
            elif not _is_lost(track, now_s):
                track.misses += 1
                missed.append(track)
        for shape in free:
            self._numbered += 1
            self._clutter.note(self._numbered, shape, now_s)
            seen.append(Track(self._numbered, shape, now_s, self._width, self._height))
        self.tracks = seen + missed[: MAX_TRACKS - len(seen)]
        return [(track, self._judge(track, now_s)) for track in seen]

    def _judge(self, track: Track, now_s: float) -> Reason:
        if not track.confirmed:
            if doubt := self._doubt(track, now_s):
                return doubt
            track.confirm()
            self._clutter.acquit(track.number)
        if track.stirring:
            return Reason.MOTION
        if now_s - track.stirred_s > _STILL_FOR_GOOD_S:
            track.confirmed = False
            track.start_over()
        return Reason.STOPPED

    def _doubt(self, track: Track, now_s: float) -> Reason | None:
        if now_s - track.began_s < self.confirm_s or track.misses > track.sightings:
            return Reason.TOO_BRIEF
        close_up = track.shape.area >= _CLOSE_UP_AREA * self._width * self._height
        if close_up and track.stirring_for_s >= _CLOSE_UP_STIRRING_S:
            return None
        if track.steps < _STEPS_NEEDED:
            return Reason.IN_PLACE
        clutter = max(1.0, self._clutter.around(track.shape, now_s))
        if track.steps < _STEPS_NEEDED + int(_STEPS_PER_DOUBLING_OF_CLUTTER * math.log2(clutter)):
            return Reason.RESTLESS
        return None


def _is_lost(track: Track, now_s: float) -> bool:
    return now_s - track.seen_s > (_CONFIRMED_LOST_AFTER_S if track.confirmed else _LOST_AFTER_S)


def _claim(track: Track, free: list[Shape], now_s: float) -> list[Shape]:
    """The blobs that continue a track: all within its expected box, or else the likeliest."""
    last = track.shape
    shift_x, shift_y = track.predict(now_s)
    left, right = last.left + shift_x, last.right + shift_x
    top, bottom = last.top + shift_y, last.bottom + shift_y
    largest = math.inf if track.confirmed else last.area * _MAX_AREA_RATIO
    smallest = last.area / _MAX_AREA_RATIO
    inside = [
        shape
        for shape in free
        if left <= shape.x <= right and top <= shape.y <= bottom and shape.area <= largest
    ]
    if sum(shape.area for shape in inside) >= smallest:
        return inside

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
