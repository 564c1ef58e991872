"""A live sensor is noisy, so a picture that keeps coming back exactly is not live.

An encoder that is fed one picture still varies a little after each keyframe. So a freeze is a
stretch that stays very close to its first picture, with exact repeats all along.
"""

import math
from collections import deque

import numpy as np

from stirwatch.camera.health.view import View
from stirwatch.model.video import Picture

# Differences between cells, in grey levels. A clock in the picture moves one cell by more.
STILL_MEAN, STILL_MAX = 0.1, 1.5
LONGEST_WITHOUT_REPEAT_S = 3.0
REMEMBERED_VIEWS = 8
GLANCED_ROWS = 4
# A freeze that ends with so much of the picture so different has missed a change of scene.
JUMP_LEVELS, JUMP_SHARE = 8, 0.1


class FreezeWatch:
    def __init__(self) -> None:
        self.frozen = False
        self._first: View | None = None
        self._since_s = self._repeated_s = 0.0
        self._recent: deque[bytes] = deque(maxlen=REMEMBERED_VIEWS)
        self._recent_rows: deque[bytes] = deque(maxlen=REMEMBERED_VIEWS)
        self._rows_repeated_s = self._glanced_s = -math.inf

    def suspects(self, picture: Picture, offset_s: float) -> bool:
        """Whether `observe` is worth its cost. A few rows are enough to show a sensor's noise."""
        rows = picture.planes[0][:: max(1, picture.height // GLANCED_ROWS)].tobytes()
        was_suspect = self._glanced_s - self._rows_repeated_s <= LONGEST_WITHOUT_REPEAT_S
        if rows in self._recent_rows:
            self._rows_repeated_s = offset_s
        self._recent_rows.append(rows)
        if not (was_suspect or self.frozen):
            self._first, self._since_s = None, self._glanced_s
        self._glanced_s = offset_s
        return self.frozen or offset_s - self._rows_repeated_s <= LONGEST_WITHOUT_REPEAT_S

    def observe(self, view: View, offset_s: float, frozen_after_s: float) -> bool:
        """True if a freeze has ended on a scene that the learnt background no longer fits."""
        # Pure black and pure white hide the noise of a healthy sensor.
        if view.cells.tobytes() in self._recent and not view.is_clipped:
            self._repeated_s = offset_s
        self._recent.append(view.cells.tobytes())
        if self._first is None:
            self._first, self._repeated_s = view, offset_s
            return False
        if self._first.cells.shape != view.cells.shape:
            change = np.full_like(view.cells, np.inf)
        else:
            change = np.abs(view.cells - self._first.cells)
        repeats = offset_s - self._repeated_s <= LONGEST_WITHOUT_REPEAT_S
        is_still = change.mean() < STILL_MEAN and change.max() < STILL_MAX
        # Once frozen, a keyframe of another quality is no recovery.
        if repeats and (is_still or (self.frozen and change.max() < JUMP_LEVELS)):
            self.frozen |= self._repeated_s - self._since_s >= frozen_after_s
            return False
        was_frozen, self.frozen, self._first = self.frozen, False, view
        self._since_s = self._repeated_s = offset_s
        return was_frozen and bool((change > JUMP_LEVELS).mean() > JUMP_SHARE)
