"""Which blobs continue a track, and when a track that finds none is given up."""

import math

from stirwatch.analysis.shapes import Shape
from stirwatch.analysis.track import MAX_AREA_RATIO, STILL_FOR_GOOD_S, Track

_PIECE_GAP_OF_SIZE = 0.25
# In the thing's own lengths a second: a runner or a car in town does about 3.
_TOP_SPEED = 4.0
_TOP_SWERVE = 1.5
_LOST_AFTER_S = 0.3
_CONFIRMED_LOST_AFTER_S = 1.0


def is_lost(track: Track, now_s: float) -> bool:
    if track.confirmed and track.is_at_rest:
        return now_s - track.stirred_s > STILL_FOR_GOOD_S  # it faded where it stood
    return now_s - track.seen_s > (_CONFIRMED_LOST_AFTER_S if track.confirmed else _LOST_AFTER_S)


def claim(track: Track, free: list[Shape], now_s: float) -> list[Shape]:
    """The blobs that continue a track: all within its expected box, or else the likeliest."""
    last = track.whole_shape if track.confirmed and not track.stirring else track.shape
    shift_x, shift_y = track.predict(now_s)
    left, right = last.left + shift_x, last.right + shift_x
    top, bottom = last.top + shift_y, last.bottom + shift_y
    largest = math.inf if track.confirmed else last.area * MAX_AREA_RATIO
    smallest = track.shape.area / MAX_AREA_RATIO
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
        # What lies still somewhere else can't have only just got there.
        if smallest <= shape.area <= largest and (shape.changed > 0 or last.gap_px(shape) < 0):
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
