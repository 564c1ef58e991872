"""Looks at one picture a second, at every picture while something is wrong, and less when quiet."""

from stirwatch.camera.health.freeze import FreezeWatch
from stirwatch.camera.health.tampering import TamperWatch
from stirwatch.camera.health.view import View
from stirwatch.model.problems import Problems
from stirwatch.model.video import Picture
from stirwatch.settings.health import HealthSettings

LOOK_EVERY_S = 0.95  # a second, less the frames' jitter
# While the view is the usual one.
BUSY_VIEW_EVERY_S = 2 * LOOK_EVERY_S
QUIET_VIEW_EVERY_S = 10.0  # often enough to follow dusk
DETAILS = {
    "camera_frozen": "the camera repeats one picture: restart it, and check its cable and power",
    "camera_covered": "the picture suddenly went blank: the lens is covered, or there is no light",
    "camera_turned": "the view is not the usual one: the camera was turned, or something blocks it",
}


class PictureMonitor:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._freeze = FreezeWatch()
        self._tampering = TamperWatch()
        self._next_glance_s = self._next_view_s = self._viewed_s = 0.0

    def observe(
        self, picture: Picture, offset_s: float, settings: HealthSettings, *, is_quiet: bool
    ) -> bool:
        """Reports and clears problems. True if detection should forget its background.

        A picture that `is_quiet` is as the learnt background, so nobody has just covered it.
        """
        if not is_quiet:
            self._next_view_s = min(self._next_view_s, self._viewed_s + BUSY_VIEW_EVERY_S)
        is_alert = self._tampering.is_alert(offset_s)
        is_due = offset_s >= self._next_glance_s or is_alert
        if not is_due and not self._freeze.frozen:
            return False
        may_be_frozen = self._freeze.suspects(picture, offset_s)
        tamper_due = is_alert or (is_due and offset_s >= self._next_view_s)
        if is_due:
            self._next_glance_s = offset_s + LOOK_EVERY_S
        if not (may_be_frozen or tamper_due):
            return False
        view = View.of(picture)
        relearn = may_be_frozen and self._freeze.observe(view, offset_s, settings.frozen_after_s)
        if tamper_due:
            if settings.tampering:
                relearn |= self._tampering.observe(view, offset_s)
            else:
                self._tampering = TamperWatch()
            self._viewed_s = offset_s
            self._next_view_s = offset_s + QUIET_VIEW_EVERY_S * self._tampering.sees_usual_view

        state = self._tampering.state
        self._set("camera_covered", state == "covered")
        self._set("camera_turned", state == "turned")
        self._set("camera_frozen", self._freeze.frozen and state != "covered")
        return relearn

    def _set(self, problem: str, stands: bool) -> None:
        if stands:
            self._problems.report(problem, DETAILS[problem])
        else:
            self._problems.clear(problem)
