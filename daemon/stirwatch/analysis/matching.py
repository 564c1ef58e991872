"""Which blobs continue a track."""

import math

from stirwatch.analysis.shapes import Shape
from stirwatch.analysis.track import MAX_AREA_RATIO, State, Track

STIRRING = 0.05  # the share of a blob that has changed, if it is alive
_ALL_NEW = 0.9
_PIECE_GAP_OF_SIZE = 0.25
_PIECE_GAP_OF_LENGTH = 0.75
# In the thing's own lengths.
_TOP_SPEED_PER_S = 12.0  # a car that crosses the picture in half a second does 10
_TOP_SWERVE_PER_S = 1.5
_FURTHEST_JUMP = 2.5


def grouped(shapes: list[Shape]) -> list[Shape]:
    """Joins pieces that stir close together: parts of anybody match what is behind them."""
    groups: list[Shape] = []
    for shape in shapes:
        for index, group in enumerate(groups):
            gap_px = _PIECE_GAP_OF_LENGTH * min(group.length, shape.length)
            if min(group.changed, shape.changed) > STIRRING and group.gap_px(shape) <= gap_px:
                groups[index] = Shape.join([group, shape])
                break
        else:
            groups.append(shape)
    return groups


def claim(
    track: Track, free: list[Shape], now_s: float, size: tuple[int, int], is_calm: bool
) -> list[Shape]:
    """The blobs that continue a track: those within its expected box, or else the likeliest."""
    if track.is_standing:  # what was not there at all a moment ago is an insect or a passer-by
        free = [shape for shape in free if shape.changed < _ALL_NEW]
    last, (shift_x, shift_y) = track.body, track.predict(now_s)
    # Anything on or beside somebody who stands is a piece of them, unless the air is full of bits.
    is_standing = is_calm and track.is_standing and not track.may_be_scenery
    margin = is_standing * _PIECE_GAP_OF_SIZE * last.length
    left, right = last.left + shift_x - margin, last.right + shift_x + margin
    top, bottom = last.top + shift_y - margin, last.bottom + shift_y + margin
    # What is coming in over the border may be any amount larger than the part that showed.
    is_cut_off = last.touches_border(*size)
    largest = math.inf if is_cut_off else max(last.area, track.usual_area) * MAX_AREA_RATIO
    smallest = min(last.area, track.usual_area) / MAX_AREA_RATIO
    inside = [
        shape
        for shape in free
        if left <= shape.x <= right and top <= shape.y <= bottom and shape.area <= largest
    ]
    if len(inside) > 1 and not is_standing:
        inside = _together(inside, _PIECE_GAP_OF_SIZE * math.sqrt(last.area))
    if sum(shape.area for shape in inside) >= smallest:
        return inside

    elapsed_s = 0.0 if track.state is State.HIDDEN else now_s - track.seen_s
    speed = _TOP_SPEED_PER_S if track.velocity is None else _TOP_SWERVE_PER_S
    reach = min(0.5 + speed * elapsed_s, _FURTHEST_JUMP)
    x, y, slack_px = last.x + shift_x, last.y + shift_y, math.hypot(shift_x, shift_y) / 2
    # Somebody who stands still fades from the mask, and shows in scraps.
    is_sign = sum(shape.area for shape in inside) * MAX_AREA_RATIO >= smallest or any(
        shape.changed > STIRRING for shape in inside
    )
    best, best_cost = inside if track.is_visitor and is_sign else [], math.inf
    for shape in free:
        # What lies still somewhere else can't have only just got there.
        if smallest <= shape.area <= largest and (shape.changed > 0 or last.gap_px(shape) < 0):
            length = max(last.length, shape.length) if is_cut_off else last.length
            distance = math.hypot(shape.x - x, shape.y - y) / (reach * length + slack_px)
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
