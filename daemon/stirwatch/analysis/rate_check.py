"""Reports a camera, or a board, that is too slow for detection to work."""

from stirwatch.model.observation import Analysis
from stirwatch.model.problems import Problems

PROBLEM = "too_slow"
LONGEST_GAP_S = 1.25  # a walk across the picture is still followed at one look a second
_LOOKS_IN_A_ROW = 5  # so that an outage or one stall is not this problem


class RateCheck:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._looked_s: float | None = None
        self._is_slow, self._against, self._against_from_s = False, 0, 0.0

    def on_analysis(self, analysis: Analysis) -> None:
        now_s = analysis.observation.offset_s
        before_s, self._looked_s = self._looked_s, now_s
        if before_s is None or (now_s - before_s > LONGEST_GAP_S) == self._is_slow:
            self._against, self._against_from_s = 0, now_s
            return
        self._against += 1
        if self._against < _LOOKS_IN_A_ROW:
            return
        self._is_slow, self._against = not self._is_slow, 0
        if self._is_slow:
            gap_s = (now_s - self._against_from_s) / _LOOKS_IN_A_ROW
            self._problems.report(
                PROBLEM,
                f"a picture is analysed only every {gap_s:.1f} s, so visitors can be missed; "
                "detection needs one a second, and five for a runner: raise the camera's rate",
            )
        else:
            self._problems.clear(PROBLEM)
