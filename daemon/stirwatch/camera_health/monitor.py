"""Looks at one picture a second, and at every picture only while something is wrong."""

from stirwatch.camera_health.freeze import FreezeWatch
from stirwatch.camera_health.tampering import TamperWatch
from stirwatch.camera_health.view import View
from stirwatch.frames import Picture
from stirwatch.health import Problems
from stirwatch.settings.health import HealthSettings

LOOK_EVERY_S = 1.0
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
        self._next_look_s = 0.0

    def observe(self, picture: Picture, offset_s: float, settings: HealthSettings) -> bool:
        """Reports and clears problems. True if detection should forget its background."""
        tamper_due = offset_s >= self._next_look_s or self._tampering.is_alert(offset_s)
        if not tamper_due and not self._freeze.frozen:
            return False
        view = View.of(picture)
        relearn = self._freeze.observe(view, offset_s, settings.frozen_after_s)
        if tamper_due:
            self._next_look_s = offset_s + LOOK_EVERY_S
            if settings.tampering:
                relearn |= self._tampering.observe(view, offset_s)
            else:
                self._tampering = TamperWatch()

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
