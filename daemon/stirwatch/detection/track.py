"""One thing followed over time, and the evidence that it is going somewhere.

A track earns a step each time it gets a stride further from its anchor than it has ever been,
and at most one a frame, so neither a single jump nor a swing to and fro adds up. Strides are
measured in the thing's own size: a figure far off and one close by take the same time.
"""

from stirwatch.detection.observation import PathPoint
from stirwatch.detection.shapes import Shape, travel_px

_STRIDE_OF_SIZE = 0.25
# Whatever sways has soon turned back, so the strides of a track that hasn't get shorter.
_FULL_STRIDE_FOR_S = 0.7
_SHORTEST_STRIDE = 0.4
_STRIDE_MIN_PX = 1.5  # an outline wobbles by a pixel
_STRIDE_MAX_OF_WIDTH = 0.03  # something huge has no room for strides of its own size
# Evidence lapses after this long without a step, and what has stopped must earn it again.
_PATIENCE_S = 5.0
_FIRST_STEP_TAKES_S = 1.5
_CHANGED_WHEN_STIRRING = 0.05
_VELOCITY_SMOOTHING_S = 0.3
MAX_PATH_POINTS = 32


class Track:
    def __init__(self, number: int, shape: Shape, now_s: float, width: int, height: int) -> None:
        self.number = number
        self.shape = shape
        self.seen_s = now_s
        self.velocity: tuple[float, float] | None = None  # pixels a second
        self.confirmed = False
        self.stirring = True
        self.stirred_s = now_s
        self._width, self._height = width, height
        self.start_over()

    def start_over(self) -> None:
        """Forget the evidence, and measure from here."""
        self.began_s = self._stepped_s = self._started_over_s = self.seen_s
        self.steps = 0
        self.sightings = 1
        self.misses = 0
        self.stirring_for_s = 0.0
        self.path: tuple[PathPoint, ...] = (self._path_point(),)
        self._set_anchor()

    def predict(self, now_s: float) -> tuple[float, float]:
        """How far it should have moved since it was last seen."""
        if self.velocity is None:
            return 0.0, 0.0
        elapsed_s = now_s - self.seen_s
        return self.velocity[0] * elapsed_s, self.velocity[1] * elapsed_s

    def follow(self, shape: Shape, now_s: float) -> bool:
        """Take a new sighting. True if it showed the evidence so far to be a false start."""
        elapsed_s = now_s - self.seen_s
        self._learn_velocity(shape, elapsed_s)
        self.shape, self.seen_s = shape, now_s
        self.sightings += 1
        self._changed += shape.changed
        travel = travel_px(self._anchor, shape, self._width, self._height)
        stride = self._stride_px()
        # A ghost's outline creeps as it fades, but nothing in the picture changes.
        stepped = travel >= self._furthest_px + stride and self._changed >= _CHANGED_WHEN_STIRRING
        if stepped:
            self._step(travel)
        self.stirring = stepped or shape.changed >= _CHANGED_WHEN_STIRRING
        if self.stirring:
            self.stirred_s = now_s
            self.stirring_for_s += elapsed_s
        else:
            self.stirring_for_s = max(0.0, self.stirring_for_s - elapsed_s)
        if self.confirmed:
            return False
        turned_back = travel <= self._furthest_px - stride
        if turned_back or now_s - self._stepped_s > _PATIENCE_S:
            self.start_over()
            return True
        return False

    def confirm(self) -> None:
        self.confirmed = True
        self._set_anchor()

    def _step(self, travel: float) -> None:
        if self.steps == 0 and not self.confirmed:
            # It may have sat here for a while before it set off.
            self.began_s = max(self.began_s, self.seen_s - _FIRST_STEP_TAKES_S)
        self.steps += 1
        self._stepped_s = self.seen_s
        self.path = extend_path(self.path, self._path_point())
        self._furthest_px, self._changed = travel, 0.0
        if self.confirmed:
            self._set_anchor()

    def _set_anchor(self) -> None:
        self._anchor = self.shape
        self._furthest_px = 0.0
        self._changed = 0.0

    def _stride_px(self) -> float:
        own: float = _STRIDE_OF_SIZE * self.shape.area**0.5
        stride = min(own, _STRIDE_MAX_OF_WIDTH * self._width)
        age_s = self.seen_s - self._started_over_s
        if age_s > _FULL_STRIDE_FOR_S and not self.confirmed:
            stride *= max(_SHORTEST_STRIDE, _FULL_STRIDE_FOR_S / age_s)
        return max(_STRIDE_MIN_PX, stride)

    def _learn_velocity(self, shape: Shape, elapsed_s: float) -> None:
        if elapsed_s <= 0:
            return
        x, y = (shape.x - self.shape.x) / elapsed_s, (shape.y - self.shape.y) / elapsed_s
        if self.velocity is not None:
            kept = _VELOCITY_SMOOTHING_S / (_VELOCITY_SMOOTHING_S + elapsed_s)
            x, y = x + kept * (self.velocity[0] - x), y + kept * (self.velocity[1] - y)
        self.velocity = x, y

    def _path_point(self) -> PathPoint:
        return self.seen_s, self.shape.x / self._width, self.shape.y / self._height


def extend_path(path: tuple[PathPoint, ...], point: PathPoint) -> tuple[PathPoint, ...]:
    """Add a point. A full path gives up the point whose neighbours are closest in time."""
    path = (*path, point)
    if len(path) <= MAX_PATH_POINTS:
        return path
    spare = min(range(1, len(path) - 1), key=lambda i: path[i + 1][0] - path[i - 1][0])
    return path[:spare] + path[spare + 1 :]
