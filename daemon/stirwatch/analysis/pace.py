"""Which frames are analysed."""

import math


class Pacer:
    """Picks `fps` frames a second by their offsets, so a file always gives the same ones."""

    def __init__(self, fps: float) -> None:
        self.period_s = 1 / fps
        self.next_s = self._due_s = -math.inf  # no frame before `next_s` is picked

    def is_due(self, offset_s: float) -> bool:
        if offset_s < self.next_s:
            return False
        is_on_the_beat = offset_s < self._due_s + self.period_s
        self._due_s = (self._due_s if is_on_the_beat else offset_s) + self.period_s
        # A frame may be a little early: a camera at the analysis rate jitters around it.
        self.next_s = self._due_s - 0.23 * self.period_s
        return True
