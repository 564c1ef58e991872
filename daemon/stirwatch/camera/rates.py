"""Measures the frame rates, and whether analysis keeps up."""

from stirwatch.model.problems import Problems

_WINDOW_S = 3.0
_SLOW_WINDOWS = 2  # one alone may be a hiccup of the network or the scheduler


class RateMeter:
    """Measures the frame rates, and reports a live source that isn't kept up with.

    A source that drops frames keeps time but leaves the thread no rest; one that queues them
    falls behind the clock.
    """

    def __init__(self, problems: Problems) -> None:
        self.fps = self.analysis_fps = 0.0
        self._problems = problems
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
            self.fps = self._frames / elapsed_s
            self.analysis_fps = self._analysed / elapsed_s
            self._judge((offset_s - self._began[1]) / elapsed_s, self._busy_s / elapsed_s)
            self.restart()
            self._began = now_s, offset_s

    def _judge(self, speed: float, load: float) -> None:
        is_slow = speed < 0.9 or (load > 0.95 and speed < 1.05)
        self._slow_windows = self._slow_windows + 1 if is_slow else 0
        if not is_slow:
            self._problems.clear("analysis_behind")
        elif self._slow_windows >= _SLOW_WINDOWS:
            self._problems.report(
                "analysis_behind",
                f"analysing {self.analysis_fps:.1f} frames a second, "
                f"at {speed:.0%} of real time; "
                "lower analysis.max_width, analysis.fps, or the camera's size or rate",
            )
