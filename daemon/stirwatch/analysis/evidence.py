"""The evidence that a track is a visitor, and the log-odds that it adds up to.

docs/events.md derives the terms. `python -m tests.scenarios.fit` gives the weights.
"""

import math
from operator import mul
from typing import NamedTuple

from stirwatch.analysis.shapes import WOBBLE_PX, Shape, growth_px, shift_px


class Terms(NamedTuple):
    life: float  # it keeps changing, from one look to the next
    travel: float  # it gains ground, as nothing that sways does, so it needs no novelty
    size: float
    novelty: float  # it is not the background close by, displaced
    edges: float  # its outline is as sharp as its contrast calls for
    blinking: float  # it drops out of the mask and comes back
    glare: float  # it is small, only brighter than what it covers, and has not lasted
    crowd: float  # it is small, and others like it stir elsewhere now
    habit: float  # others like it have lately stirred here, and gone nowhere


PRIOR = 3.98
WEIGHTS = Terms(
    life=1.76,
    travel=6.16,
    size=0.91,
    novelty=12.61,
    edges=2.88,
    blinking=-9.25,
    glare=-4.73,
    crowd=-2.54,
    habit=-2.81,
)

_SUM_MEMORY_S, _MEAN_MEMORY_S = 8.0, 1.5
_LONGEST_LOOK_S = 0.5  # a slow camera's look says no more than this
_CHANGED = 0.02, 0.045  # the share of it that noise changes, and that is full evidence
_LIVELY_S = 2.0  # changing for longer is no more telling: a branch can do it all day
_LARGEST_STRIDE_OF_WIDTH = 0.06  # something huge has no room for strides of its own size
_MOST_STRIDES_PER_S = 10
_JOURNEY_STRIDES = 8
_NOVELTY = 0.15, 0.48  # beyond these it says no more
_GLARE_S = 0.8  # an insect is gone by then
_LARGE = 0.05  # of the picture: no weather is, and being larger says no more


class Evidence:
    """Sums fade in some seconds. Means follow the last few looks, each by its area."""

    def __init__(self, shape: Shape, width: int, height: int) -> None:
        self.looks = 0
        self.furthest_px = self._grown_px = 0.0
        self._first, self._width, self._height = shape, width, height
        self.seen_for_s = self._changing_s = self._strides = self._growth = 0.0
        self._weight = self._area = self._novelty = self.paleness = self._sharpness = 0.0
        self.contrast = self._gaps = self._crowd = self._habit = 0.0

    def add_look(
        self, shape: Shape, elapsed_s: float, gap: float, crowd: float, habit: float
    ) -> None:
        self.looks += 1
        kept = math.exp(-elapsed_s / _SUM_MEMORY_S)
        self._changing_s *= kept
        self._strides *= kept
        self._growth *= kept
        self.seen_for_s += min(elapsed_s, _LONGEST_LOOK_S)
        self._weight = self._weight * _MEAN_MEMORY_S / (_MEAN_MEMORY_S + elapsed_s) + shape.area
        rate = shape.area / self._weight
        self._area += rate * (shape.area - self._area)
        self._novelty += rate * (shape.novelty - self._novelty)
        self.paleness += rate * (shape.paleness - self.paleness)
        self._sharpness += rate * (shape.sharpness - self._sharpness)
        self.contrast += rate * (shape.contrast - self.contrast)
        self._gaps += rate * (gap - self._gaps)
        self._crowd += rate * (math.log1p(crowd) - self._crowd)
        self._habit += rate * (math.log1p(habit) - self._habit)

    def add_move(self, before: Shape, shape: Shape, elapsed_s: float, changed: float) -> bool:
        """Each look counts as far as the thing kept its area, so a chance match says little.

        Returns whether it has grown or shrunk further than ever.
        """
        size = self._width, self._height
        alike = min(shape.area, before.area) / max(shape.area, before.area)
        if shape.touches_border(*size) or before.touches_border(*size):
            alike **= 1 / 3
        noise, full = _CHANGED
        change = min(max(changed - noise, 0.0) / (full - noise), 1.0)
        self._changing_s += min(elapsed_s, _LONGEST_LOOK_S) * change * alike * alike
        # Only new ground counts, so swaying adds nothing, and one jump adds at most one stride.
        gained_px = math.hypot(*shift_px(self._first, shape, *size)) - WOBBLE_PX - self.furthest_px
        if gained_px > 0:
            self.furthest_px += gained_px
            stride_px = min(math.sqrt(shape.area) / 2, _LARGEST_STRIDE_OF_WIDTH * self._width)
            strides = min(gained_px / stride_px, 1.0, _MOST_STRIDES_PER_S * elapsed_s)
            self._strides += strides * alike * (shape.changed > 0)
        grown_px = growth_px(self._first, shape) - 3 * WOBBLE_PX - self._grown_px
        # A ghost shrinks as it fades, though nothing in the picture changes.
        if grown_px > 0 and (shape.changed > 0 or shape.area > self._first.area):
            self._grown_px += grown_px
            self._growth += min(grown_px / shape.length, 0.1) * alike * alike
            return True
        return False

    @property
    def journey(self) -> float:
        """From 0 for what has stayed where it is, to 1 for what has clearly gone somewhere."""
        return min(self._strides / _JOURNEY_STRIDES, 1.0)

    def terms(self) -> Terms:
        log, (least, most) = math.log, _NOVELTY
        area = self._area / (self._width * self._height)
        smallness = min(max(log(_LARGE / area), 0.0), 1.0)
        crowd = self._crowd * smallness
        novelty = log(min(max(self._novelty, least), most) / most)
        # In a crowd, chance matches travel too.
        travel = math.log1p(min(self._strides + 3 * self._growth, _JOURNEY_STRIDES)) / math.exp(
            crowd
        )
        return Terms(
            log(0.02 + min(self._changing_s + self._growth, _LIVELY_S)),
            travel * (0.1 - novelty),
            log(min(area, _LARGE) / 0.01),
            novelty,
            log(min((self._sharpness + 1) / (2 * math.sqrt(self.contrast + 5)), 1.0)),
            math.sqrt(self._gaps),
            self.paleness**2 * smallness * math.exp(-((self.seen_for_s / _GLARE_S) ** 2)),
            crowd,
            self._habit * (1 - self.journey),
        )


def log_odds(terms: Terms) -> float:
    return PRIOR + sum(map(mul, WEIGHTS, terms))
