"""The pre-roll as raw frames, which is also the encoder's queue."""

import mmap
from collections import deque

import numpy as np
from msgspec import Struct

from stirwatch.model.video import Picture
from stirwatch.pictures.planar import copy_pixels

# A gap in frames that will surely be in a clip counts this much more than in those that only might.
_SURE_WEIGHT = 8


class RawFrame(Struct):
    picture: Picture
    offset_s: float
    unix_s: float
    dropped_before: int = 0


class FrameRing:
    """When it overflows it thins evenly, so that it still spans the whole time."""

    def __init__(self) -> None:
        self.frames: deque[RawFrame] = deque()
        self._spare: deque[Picture] = deque(maxlen=2)

    def copy_of(self, picture: Picture) -> Picture:
        """In memory of the ring's own. A decoder's would be padded, and never given back."""
        copy = self._spare.pop() if self._spare else _mapped(picture.width, picture.height)
        copy_pixels(picture, copy)
        return copy

    def recycle(self, frame: RawFrame) -> None:
        self._spare.append(frame.picture)

    def forget_before(self, keep_from_s: float) -> bool:
        """Keeps the last frame at or before that time. True if any went."""
        frames, count = self.frames, len(self.frames)
        while len(frames) > 1 and frames[1].offset_s <= keep_from_s:
            self.recycle(frames.popleft())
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
            self.recycle(self.frames[index])
            del self.frames[index]


def _mapped(width: int, height: int) -> Picture:
    """A mapping goes back to the system when it is dropped, which heap memory may not."""
    memory = np.frombuffer(mmap.mmap(-1, width * height * 3 // 2, mmap.MAP_PRIVATE), np.uint8)
    blue, red = memory[width * height :].reshape(2, height // 2, width // 2)
    return Picture("i420", (memory[: width * height].reshape(height, width), blue, red))
