"""A live sensor is noisy, so a picture that repeats exactly is not live."""

import numpy as np

from stirwatch.camera_health.view import View

# Steps this large between the last repeat and the next picture mean that the scene moved on.
JUMP_LEVELS = 8
JUMP_SHARE = 0.1


class FreezeWatch:
    def __init__(self) -> None:
        self.frozen = False
        self.repeating = False
        self._last: View | None = None
        self._since_s = 0.0

    def observe(self, view: View, offset_s: float, frozen_after_s: float) -> bool:
        """True if a freeze has ended on a scene that the learnt background no longer fits."""
        last, self._last = self._last, view
        # Pure black and pure white hide the noise of a healthy sensor.
        self.repeating = (
            last is not None and np.array_equal(last.cells, view.cells) and not view.is_clipped
        )
        if self.repeating:
            self.frozen = offset_s - self._since_s >= frozen_after_s
            return False
        was_frozen, self.frozen, self._since_s = self.frozen, False, offset_s
        if not was_frozen or last is None or last.cells.shape != view.cells.shape:
            return False
        return bool((np.abs(view.cells - last.cells) > JUMP_LEVELS).mean() > JUMP_SHARE)
