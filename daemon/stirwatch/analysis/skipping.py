"""Spares the detector the frames that can decide nothing.

While nothing changes: whatever becomes an event is in view for the confirmation time, so one look
in that time finds it. The frames since the last look are kept, and are then analysed after all.

While every zone has a confirmed mover: the event goes on whatever the next frame shows. The full
rate is back as soon as a look leaves any doubt.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import Self

from msgspec import Struct

from stirwatch.analysis.detector import Detector
from stirwatch.model.observation import Observation, Reason
from stirwatch.model.video import Frame, Picture, Stream
from stirwatch.settings.root import Settings

IDLE_AFTER_S = 2.0
MAX_SKIPPED_FRAMES = 8  # which bounds the memory that they take


class _Kept(Struct, frozen=True):
    picture: Callable[[], Picture]
    offset_s: float
    exposure: float | None


class FrameSkipper:
    """Offer each frame to `skips`. If it declines, call `look` and then `plan`."""

    def __init__(self, detector: Detector, settings: Settings) -> None:
        self.detector = detector
        self._stirred_s = -math.inf
        self._set_rates(settings)

    @classmethod
    def for_stream(cls, settings: Settings, stream: Stream) -> Self:
        return cls(Detector.for_stream(settings, stream), settings)

    def reconfigure(self, settings: Settings) -> None:
        hidden = [area.points for area in settings.privacy.values()]
        confirm_s = settings.events.confirm_s
        self.detector.reconfigure(settings.detection, confirm_s=confirm_s, hidden=hidden)
        self._set_rates(settings)

    def reset(self) -> None:
        self.detector.reset()
        self._unseen = self._skips_left = 0

    def skips(self, frame: Frame) -> bool:
        if not self._skips_left or frame.offset_s >= self._skip_until_s:
            return False
        self._skips_left -= 1
        if self._is_idle:
            picture = _copied(frame.analysis()) if frame.stream.is_borrowed else frame.analysis
            self._kept.append(_Kept(picture, frame.offset_s, frame.exposure))
            self._unseen += 1
        else:
            self.detector.segmenter.skip()
        return True

    def look(self, picture: Picture, offset_s: float, exposure: float | None) -> Observation:
        detector, pixels, layout = self.detector, picture.pixels, picture.layout
        unseen, self._unseen = self._unseen, 0
        if unseen and (result := detector.segmenter.apply_if_quiet(pixels, layout, exposure)):
            return detector.observe(result, offset_s)
        # Only the tracks gain by these frames: they span too little time to confirm one.
        for age in range(unseen, 0, -1):
            kept = self._kept[-age]
            earlier = kept.picture()
            detector.process(earlier.pixels, earlier.layout, kept.offset_s, kept.exposure)
        return detector.process(pixels, layout, offset_s, exposure)

    def plan(self, seen: Observation, in_event: bool) -> None:
        """Decide how many of the next frames to skip."""
        if in_event or not seen.result.quiet:
            self._stirred_s = seen.offset_s
        self._is_idle = seen.offset_s - self._stirred_s >= IDLE_AFTER_S
        if self._is_idle:
            self._skips_left = self._idle_skips
        else:
            is_sure = all(zone.reason is Reason.MOTION for zone in seen.zones)
            self._skips_left = self._motion_skips if is_sure and not seen.result.relit else 0
        # Counting alone would wait too long for a camera that has slowed down.
        self._skip_until_s = seen.offset_s + (self._skips_left + 0.75) / self._fps

    def _set_rates(self, settings: Settings) -> None:
        analysis, events = settings.analysis, settings.events
        self._fps = self.detector.segmenter.fps
        self._idle_skips = self._skips_within(min(1 / analysis.idle_fps, events.confirm_s))
        self._motion_skips = self._skips_within(
            min(1 / analysis.motion_fps, events.quiet_gap_s / 4)
        )
        # Frames leave one at a time. Freed together, their memory would go back to the system.
        self._kept: deque[_Kept] = deque(maxlen=self._idle_skips)
        self._unseen = self._skips_left = 0

    def _skips_within(self, between_looks_s: float) -> int:
        return min(max(math.floor(between_looks_s * self._fps + 0.01) - 1, 0), MAX_SKIPPED_FRAMES)


def _copied(picture: Picture) -> Callable[[], Picture]:
    copy = picture.keep()
    return lambda: copy
