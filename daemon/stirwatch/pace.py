"""Which frames are analysed, and whether analysis keeps up."""

import math

from stirwatch.hub import Hub

_WINDOW_S = 3.0
_SLOW_WINDOWS = 2  # one alone may be a hiccup of the network or the scheduler


class Pacer:
    """Picks `fps` frames a second by their offsets, so a file always gives the same ones."""

    def __init__(self, fps: float) -> None:
        self._period_s = 1 / fps
        self._due_s = -math.inf

    def is_due(self, offset_s: float) -> bool:
        # A frame may be a little early: a camera at the analysis rate jitters around it.
        if offset_s < self._due_s - 0.23 * self._period_s:
            return False
        is_on_the_beat = offset_s < self._due_s + self._period_s
        self._due_s = (self._due_s if is_on_the_beat else offset_s) + self._period_s
        return True


class RateMeter:
    """Measures the frame rates, and reports a live source that isn't kept up with.

    A source that drops frames keeps time but leaves the thread no rest; one that queues them
    falls behind the clock.
    """

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._slow_windows = 0
        self.restart()

    def restart(self) -> None:
        self._began: tuple[float, float] | None = None  # monotonic time and offset
        self._frames = self._analysed = 0
        self._busy_s = 0.0

    def note(self, offset_s: float, was_analysed: bool, busy_s: float, now_s: float) -> None:
        if self._began is None:
            self._began = now_s, offset_s
            return
        self._frames += 1
        self._analysed += was_analysed
        self._busy_s += busy_s
        elapsed_s = now_s - self._began[0]
        if elapsed_s >= _WINDOW_S:
            self._hub.progress.fps = self._frames / elapsed_s
            self._hub.progress.analysis_fps = self._analysed / elapsed_s
            self._judge((offset_s - self._began[1]) / elapsed_s, self._busy_s / elapsed_s)
            self.restart()
            self._began = now_s, offset_s

    def _judge(self, speed: float, load: float) -> None:
        is_slow = speed < 0.9 or (load > 0.95 and speed < 1.05)
        self._slow_windows = self._slow_windows + 1 if is_slow else 0
        if not is_slow:
            self._hub.problems.clear("analysis_behind")
        elif self._slow_windows >= _SLOW_WINDOWS:
            self._hub.problems.report(
                "analysis_behind",
                f"analysing {self._hub.progress.analysis_fps:.1f} frames a second, "
                f"at {speed:.0%} of real time; "
                "lower analysis.max_width, analysis.fps, or the camera's size or rate",
            )
