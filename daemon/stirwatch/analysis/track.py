"""One thing followed over time: where it is, whether it stirs, and what it is taken for."""

import math
from enum import Enum

from stirwatch.analysis.evidence import Evidence
from stirwatch.analysis.shapes import WOBBLE_PX, Shape, shift_px
from stirwatch.model.observation import PathPoint
from stirwatch.model.records import Kind

MAX_PATH_POINTS = 32
MAX_AREA_RATIO = 4.0  # between two sightings of one thing; anything smaller is a scrap of it
AT_REST_AFTER_S = 1.5

_CHANGED_WHEN_STIRRING = 0.03  # of its area
_STIRRING_JUDGED_ON_AREA = 0.1  # at most: only the outline of something huge and plain changes
_SPECKLE_PX = 4  # as many change by chance in any blob
_SLOW_LENGTHS_PER_S = 0.4
_LARGEST_AT_REST = 0.2, 0.01  # of the picture; the second for what has only lit up
_FIDGET_PX = 0.7
_VELOCITY_MEMORY_S = 0.2
_AREA_MEMORY_S = 3.0


class State(Enum):
    UNSURE = "unsure"  # its score has not yet made it a visitor
    MOVING = "moving"
    STILL = "still"
    HIDDEN = "hidden"  # a visitor that is no longer seen, but was not seen to leave


class Track:
    def __init__(self, number: int, shape: Shape, now_s: float, width: int, height: int) -> None:
        self.number = number
        self.state = State.UNSURE
        self.has_visited = False  # now, or before it was given up
        self.kind: Kind | None = None
        self.evidence = Evidence(shape, width, height)
        self.score = -math.inf
        self.shape = shape  # as last seen, which may be only a scrap
        self.body = shape  # as last seen whole
        self.usual_area = float(shape.area)  # while it stirs
        self.velocity: tuple[float, float] | None = None  # pixels a second
        self.began_s = self.seen_s = self.stirred_s = self._body_s = now_s
        self.lived_s = now_s  # when it last gave any sign of life
        self.zones_passed: dict[str, float] = {}  # while unsure, and when
        self._step = self._pose = shape
        self._changed_since_step = 0.0
        self._width, self._height = width, height
        self.path: tuple[PathPoint, ...] = (self._path_point(),)

    @property
    def is_visitor(self) -> bool:
        return self.state is not State.UNSURE

    @property
    def is_standing(self) -> bool:
        """A visitor that was going nowhere, or only slowly, when it was last seen."""
        if not self.is_visitor:
            return False
        speed_px = math.hypot(*self.velocity) if self.velocity else 0.0
        is_at_rest = self.seen_s - self.stirred_s > AT_REST_AFTER_S
        return is_at_rest or speed_px < _SLOW_LENGTHS_PER_S * self.body.length

    @property
    def may_be_scenery(self) -> bool:
        """Nobody very close keeps quite still, and a large patch that only lit up is a lamp's."""
        evidence, area = self.evidence, self.body.area / (self._width * self._height)
        has_lit_up = (
            evidence.paleness > 0.8 and evidence.furthest_px < math.sqrt(self.body.area) / 2
        )
        return area > _LARGEST_AT_REST[has_lit_up]

    def is_overdue(self, now_s: float, quiet_gap_s: float, linger_s: float) -> bool:
        if self.may_be_scenery:
            return now_s - self.stirred_s > quiet_gap_s
        return now_s - self.lived_s > linger_s

    @property
    def is_stirring(self) -> bool:
        return self.stirred_s == self.seen_s

    def give_up(self) -> None:
        """A visitor that has given no sign of life for long, like a parked car, starts afresh."""
        self.state, self.kind, self.has_visited = State.UNSURE, None, not self.may_be_scenery
        self.evidence = Evidence(self.shape, self._width, self._height)

    def is_beside(self, shape: Shape) -> bool:
        return self.body.gap_px(shape) < self.body.length / 2

    def is_scrap(self, shape: Shape) -> bool:
        """What stands fades from the mask piece by piece, so less of a loss makes it one."""
        return shape.area * (2 if self.is_standing else MAX_AREA_RATIO) < self.usual_area

    def predict(self, now_s: float) -> tuple[float, float]:
        """How far it should have moved since it was last seen."""
        if self.velocity is None or self.state is State.HIDDEN or self.is_standing:
            return 0.0, 0.0
        elapsed_s = now_s - self.seen_s
        return self.velocity[0] * elapsed_s, self.velocity[1] * elapsed_s

    def follow(self, shape: Shape, now_s: float) -> None:
        before, elapsed_s = self.shape, max(now_s - self.seen_s, 1e-3)
        self.shape, self.seen_s = shape, now_s
        if self.state is State.HIDDEN:
            return  # it may be an insect that crosses the place, until the next look
        # A change that comes out of stillness is a clock's tick or a keyframe, until it goes on.
        lasting = min(shape.changed, 2 * before.changed)
        whole = min(self.usual_area, _STIRRING_JUDGED_ON_AREA * self._width * self._height)
        changed = max(lasting * shape.area - _SPECKLE_PX, 0.0) / whole
        is_stirring = changed >= _CHANGED_WHEN_STIRRING
        if not (self.is_visitor and self.is_scrap(shape)):
            is_stirring |= self._has_crept(changed, elapsed_s)
            self._note_fidget()
            self._learn_velocity(max(now_s - self._body_s, elapsed_s))
            has_grown = self.evidence.add_move(self.body, shape, elapsed_s, changed)
            is_stirring |= has_grown and not self.is_visitor
            self.body, self._body_s = shape, now_s
            if is_stirring:
                rate = max(1 / self.evidence.looks, elapsed_s / (elapsed_s + _AREA_MEMORY_S))
                self.usual_area += rate * (shape.area - self.usual_area)
        if is_stirring:
            if now_s - elapsed_s - self.lived_s > AT_REST_AFTER_S:
                self.began_s = now_s - elapsed_s  # it sat here for a while before it set off
            self.stirred_s = self.lived_s = now_s

    def _has_crept(self, changed: float, elapsed_s: float) -> bool:
        """Whether it has moved, however slowly. A ghost creeps as it fades, but nothing changes."""
        self._changed_since_step *= math.exp(-elapsed_s / AT_REST_AFTER_S)
        self._changed_since_step += changed
        if self._changed_since_step < _CHANGED_WHEN_STIRRING:
            return False
        if math.hypot(*shift_px(self._step, self.shape, self._width, self._height)) < WOBBLE_PX:
            return False
        self._step, self._changed_since_step = self.shape, 0.0
        self.path = _extended(self.path, self._path_point())
        return True

    def _note_fidget(self) -> None:
        """A shift too slight to be motion still shows that somebody is there."""
        shape, pose = self.shape, self._pose
        if (moved_px := math.hypot(shape.x - pose.x, shape.y - pose.y)) >= _FIDGET_PX:
            self._pose = shape
            # A piece that comes or goes moves the middle too, but changes the area more.
            if abs(shape.area - pose.area) * shape.length < 2 * moved_px * shape.area:
                self.lived_s = self.seen_s

    def _learn_velocity(self, elapsed_s: float) -> None:
        x, y = shift_px(self.body, self.shape, self._width, self._height)
        x, y = x / elapsed_s, y / elapsed_s
        if self.velocity is not None:
            kept = _VELOCITY_MEMORY_S / (_VELOCITY_MEMORY_S + 2 * elapsed_s)
            x, y = x + kept * (self.velocity[0] - x), y + kept * (self.velocity[1] - y)
        self.velocity = x, y

    def _path_point(self) -> PathPoint:
        return self.seen_s, self.shape.x / self._width, self.shape.y / self._height


def _extended(path: tuple[PathPoint, ...], point: PathPoint) -> tuple[PathPoint, ...]:
    """A full path gives up the point whose neighbours are closest in time."""
    path = (*path, point)
    if len(path) <= MAX_PATH_POINTS:
        return path
    gaps_s = [after[0] - before[0] for before, after in zip(path, path[2:], strict=False)]
    spare = 1 + gaps_s.index(min(gaps_s))
    return path[:spare] + path[spare + 1 :]
