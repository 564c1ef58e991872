"""Chooses the frames to look at, by their offsets alone.

While nothing changes: a look that finds something goes back over the frames since the last one,
which were kept. So a visit is lost only if it falls wholly between two looks.

While every zone has a confirmed mover: the event goes on whatever the next frame shows. The full
rate is back as soon as a look leaves any doubt.
"""

import math

from stirwatch.analysis.pace import Pacer
from stirwatch.model.observation import Observation, Reason
from stirwatch.model.video import Frame
from stirwatch.settings.root import Settings

IDLE_AFTER_S = 2.0
MAX_SKIPPED_FRAMES = 8  # which bounds the memory that they take


class FrameSkipper:
    """Offer each frame to `is_paced` and then to `skips`. After a look, call `plan`."""

    def __init__(self, settings: Settings) -> None:
        self._stirred_s = self._offered_s = self._skip_until_s = -math.inf
        self._camera_period_s = 0.0
        self._is_idle = False
        self._unseen: list[Frame] = []
        self._pacer = Pacer(settings.analysis.fps)
        self.reconfigure(settings)

    @property
    def next_frame_s(self) -> float:
        return self._pacer.next_s

    @property
    def next_look_s(self) -> float:
        return max(self._pacer.next_s, self._skip_until_s)

    def reconfigure(self, settings: Settings) -> None:
        analysis, events = settings.analysis, settings.events
        self._pacer.period_s = 1 / analysis.fps
        longest_s = (MAX_SKIPPED_FRAMES + 1) / analysis.fps
        self._idle_period_s = min(1 / analysis.idle_fps, longest_s)
        self._motion_period_s = min(1 / analysis.motion_fps, events.quiet_gap_s / 4, longest_s)
        self._skip_until_s = -math.inf

    def reset(self) -> None:
        self._unseen, self._skip_until_s = [], -math.inf

    def is_paced(self, offset_s: float) -> bool:
        self._camera_period_s, self._offered_s = offset_s - self._offered_s, offset_s
        return self._pacer.is_due(offset_s)

    def skips(self, frame: Frame) -> bool:
        if frame.offset_s >= self._skip_until_s:
            return False
        if self._is_idle:
            self._unseen.append(frame)
        return True

    def take_unseen(self) -> list[Frame]:
        """The frames skipped while idle, oldest first."""
        unseen, self._unseen = self._unseen, []
        return unseen

    def plan(self, seen: Observation, in_event: bool) -> None:
        now_s, result = seen.offset_s, seen.result
        if in_event or not result.quiet:
            self._stirred_s = now_s
        self._is_idle = now_s - self._stirred_s >= IDLE_AFTER_S
        if self._is_idle:
            period_s = self._idle_period_s
        elif not result.relit and all(zone.reason is Reason.MOTION for zone in seen.zones):
            period_s = self._motion_period_s
        else:
            period_s = 0.0
        # The next look is at the last frame that comes within the period.
        frame_s = max(self._camera_period_s, self._pacer.period_s)
        self._skip_until_s = now_s + period_s - 0.9 * frame_s
