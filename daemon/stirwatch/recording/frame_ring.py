"""The pre-roll as raw frames, which is also the encoder's queue."""

from collections import deque
from dataclasses import dataclass

from stirwatch.frames import Picture

# A gap in frames that will surely be in a clip counts this much more than in those that only might.
_SURE_WEIGHT = 8


@dataclass(slots=True)
class RawFrame:
    picture: Picture
    offset_s: float
    unix_s: float
    dropped_before: int = 0


class FrameRing:
    """When it overflows it thins evenly, so that it still spans the whole time."""

    def __init__(self) -> None:
        self.frames: deque[RawFrame] = deque()

    def forget_before(self, keep_from_s: float) -> bool:
        """Keeps the last frame at or before that time. True if any went."""
        frames, count = self.frames, len(self.frames)
        while len(frames) > 1 and frames[1].offset_s <= keep_from_s:
            frames.popleft()
            frames[0].dropped_before = 0
        return len(frames) < count

    def thin_to(self, capacity: int, sure_from_s: float) -> None:
        """Drop the frames that leave the smallest gaps, but never the first or the last."""
        while len(self.frames) > max(capacity, 2):
            times_s = [frame.offset_s for frame in self.frames]
            costs = [
                (after_s - before_s) * (_SURE_WEIGHT if after_s > sure_from_s else 1)
                for before_s, after_s in zip(times_s, times_s[2:], strict=False)
            ]
            index = 1 + costs.index(min(costs))
            self.frames[index + 1].dropped_before += 1 + self.frames[index].dropped_before
            del self.frames[index]
