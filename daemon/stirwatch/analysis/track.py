"""One thing followed over time, and the evidence that it is going somewhere.

A track earns a step each time it gets a stride further from its anchor than it has ever been,
and at most one a frame, so neither a single jump nor a swing to and fro adds up. Strides are
measured in the thing's own size: a figure far off and one close by take the same time.
"""

import math

from stirwatch.analysis.shapes import Shape, travel_px
from stirwatch.model.observation import PathPoint
from stirwatch.model.records import Kind

MAX_PATH_POINTS = 32
MAX_AREA_RATIO = 4.0  # between two sightings of one thing
STILL_FOR_GOOD_S = 30.0

_STRIDE_OF_SIZE = 0.25
_STRIDE_MIN_PX = 1.5  # an outline wobbles by a pixel
_STRIDE_MAX_OF_WIDTH = 0.03  # something huge has no room for strides of its own size
# Whatever sways has soon turned back, so the strides of a track that hasn't get shorter.
_FULL_STRIDE_FOR_S = 0.7
_SHORTEST_STRIDE = 0.4
_PATIENCE_S = 2.5  # evidence lapses after this long without a step
_FIRST_STEP_TAKES_S = 1.5
_SWELLING_ALLOWED = 2.5
_SWELLING_ALLOWED_PER_S = 0.5
_CHANGED_WHEN_STIRRING = 0.03
_CHANGED_FROM_STILLNESS = 0.01
_MAX_SURGE = 3.0
_STIRRING_JUDGED_ON_AREA = 0.1  # at most: only the outline of something huge and plain changes
_PROVEN_JOURNEY_OF_WIDTH = 0.15
_CHANGE_MEMORY_S = 1.0
_AT_REST_AFTER_S = 1.5
_AREA_MEMORY_S = 3.0
_MOSTLY_WHOLE = 0.5
_VELOCITY_MEMORY_S = 0.3


class Track:
    _area_range: tuple[int, int]  # since the anchor was set
    _paced_px: float  # the travel that steps have been given for
    _changed: float  # the share of it that changed lately, since its last step

    def __init__(self, number: int, shape: Shape, now_s: float, width: int, height: int) -> None:
        self.number = number
        self.kind: Kind | None = None
        self.shape = shape
        self.whole_shape = shape  # what stands still fades from the mask, but is still there
        self.usual_area = float(shape.area)  # while it stirs
        self.velocity: tuple[float, float] | None = None  # pixels a second
        self.stirring = True
        self.began_s = self.seen_s = self.stirred_s = self.checked_s = now_s
        self.stirring_for_s = 0.0
        self.rested_s = -math.inf  # when it was last seen at rest
        self.has_travelled = False  # it was confirmed once, even if that has lapsed
        self._stirs = 1
        self._width, self._height = width, height
        self.start_over()

    @property
    def age_s(self) -> float:
        """Of the present evidence."""
        return self.seen_s - self._started_over_s

    @property
    def is_at_rest(self) -> bool:
        return self.rested_s == self.seen_s

    @property
    def is_proven(self) -> bool:
        """Confirmed, and further on its way than a ripple or a leaf gets."""
        _, x, y = self.path[0]
        journey_px = math.hypot(self.shape.x - x * self._width, self.shape.y - y * self._height)
        return self.confirmed and journey_px >= _PROVEN_JOURNEY_OF_WIDTH * self._width

    @property
    def is_erratic(self) -> bool:
        """Unconfirmed, and changing size faster than anybody who comes nearer or goes away."""
        smallest, largest = self._area_range
        allowed = _SWELLING_ALLOWED + _SWELLING_ALLOWED_PER_S * self.age_s
        return not self.confirmed and largest > allowed * smallest

    def start_over(self) -> None:
        """Forget the evidence, and measure from here."""
        self.confirmed = self.suspect = False
        self.steps = self.misses = 0
        self.sightings = 1
        self.path: tuple[PathPoint, ...] = (self._path_point(),)
        self.first_step_s = self._stepped_s = self._started_over_s = self.seen_s
        self._set_anchor()

    def confirm(self) -> None:
        self.confirmed = self.stirring = self.has_travelled = True
        self.checked_s, self.whole_shape = self.seen_s, self.shape
        self._set_anchor()

    def predict(self, now_s: float) -> tuple[float, float]:
        """How far it should have moved since it was last seen."""
        if self.velocity is None or (self.confirmed and not self.stirring):
            return 0.0, 0.0
        elapsed_s = now_s - self.seen_s
        return self.velocity[0] * elapsed_s, self.velocity[1] * elapsed_s

    def follow(self, shape: Shape, now_s: float) -> bool:
        """Take a new sighting. False if it shows the evidence so far to be a false start."""
        elapsed_s = now_s - self.seen_s
        self._learn_velocity(shape, elapsed_s)
        # A change that comes out of stillness is a clock's tick or a keyframe, until it goes on.
        lasting = min(shape.changed, _MAX_SURGE * self.shape.changed + _CHANGED_FROM_STILLNESS)
        self._learn_area_range(shape)
        self.shape, self.seen_s = shape, now_s
        self.sightings += 1
        whole = min(self.usual_area, _STIRRING_JUDGED_ON_AREA * self._width * self._height)
        changed = lasting * shape.area / whole
        self._changed = self._changed * math.exp(-elapsed_s / _CHANGE_MEMORY_S) + changed
        travel = travel_px(self._anchor, shape, self._width, self._height)
        stride = self._stride_px()
        # A ghost's outline creeps as it fades, but nothing in the picture changes.
        stepped = travel >= self._paced_px + stride and self._changed >= _CHANGED_WHEN_STIRRING
        if stepped:
            self._step(travel, stride)
        self._note_stirring(stepped or changed >= _CHANGED_WHEN_STIRRING, elapsed_s)
        return self.confirmed or (
            travel > self.furthest_px - stride and now_s - self._stepped_s <= _PATIENCE_S
        )

    def _step(self, travel: float, stride: float) -> None:
        if self.steps == 0 and not self.confirmed:
            self.first_step_s = self.seen_s
            # It may have sat here for a while before it set off.
            self.began_s = max(self.began_s, self.seen_s - _FIRST_STEP_TAKES_S)
        self.steps += 1
        self._stepped_s = self.seen_s
        if self.shape.area >= _MOSTLY_WHOLE * self.usual_area:
            self.whole_shape = self.shape
        self.path = _extended(self.path, self._path_point())
        self.furthest_px, self._changed = travel, 0.0
        # Half a stride may be carried over, or a low frame rate would waste most of the travel.
        self._paced_px = max(self._paced_px + stride, travel - stride / 2)
        if self.confirmed:
            self._set_anchor()

    def _note_stirring(self, stirring: bool, elapsed_s: float) -> None:
        self.stirring = stirring
        self.stirring_for_s = max(
            0.0, self.stirring_for_s + (elapsed_s if stirring else -elapsed_s)
        )
        if stirring:
            self.stirred_s = self.seen_s
            self._stirs += 1
            rate = max(1 / self._stirs, elapsed_s / (elapsed_s + _AREA_MEMORY_S))
            self.usual_area += rate * (self.shape.area - self.usual_area)
        elif self.seen_s - self.stirred_s >= _AT_REST_AFTER_S:
            self.rested_s = self.seen_s

    def _set_anchor(self) -> None:
        self._anchor = self.shape
        self._area_range = self.shape.area, self.shape.area
        self.furthest_px = self._paced_px = self._changed = 0.0

    def _stride_px(self) -> float:
        stride = min(
            _STRIDE_OF_SIZE * math.sqrt(self.shape.area), _STRIDE_MAX_OF_WIDTH * self._width
        )
        if self.age_s > _FULL_STRIDE_FOR_S and not self.confirmed:
            stride *= max(_SHORTEST_STRIDE, _FULL_STRIDE_FOR_S / self.age_s)
        return max(_STRIDE_MIN_PX, stride)

    def _learn_area_range(self, shape: Shape) -> None:
        size = self._width, self._height
        has_come_in = self.shape.touches_border(*size) and not shape.touches_border(*size)
        areas = (shape.area,) if has_come_in else (*self._area_range, shape.area)
        self._area_range = min(areas), max(areas)

    def _learn_velocity(self, shape: Shape, elapsed_s: float) -> None:
        if elapsed_s <= 0:
            return
        x, y = (shape.x - self.shape.x) / elapsed_s, (shape.y - self.shape.y) / elapsed_s
        if self.velocity is not None:
            kept = _VELOCITY_MEMORY_S / (_VELOCITY_MEMORY_S + elapsed_s)
            x, y = x + kept * (self.velocity[0] - x), y + kept * (self.velocity[1] - y)
        self.velocity = x, y

    def _path_point(self) -> PathPoint:
        return self.seen_s, self.shape.x / self._width, self.shape.y / self._height


def _extended(path: tuple[PathPoint, ...], point: PathPoint) -> tuple[PathPoint, ...]:
    """A full path gives up the point whose neighbours are closest in time."""
    path = (*path, point)
    if len(path) <= MAX_PATH_POINTS:
        return path
    spare = min(range(1, len(path) - 1), key=lambda i: path[i + 1][0] - path[i - 1][0])
    return path[:spare] + path[spare + 1 :]
