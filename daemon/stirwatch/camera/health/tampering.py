"""Tells a covered or turned camera from a change of light.

The usual view is followed closely, so dusk never leaves it behind. A view that suddenly shares no
edges with it, and stays so, is a cover if it is blank, other lighting if it is far brighter or
darker, and otherwise somewhere else. A room that goes wholly black at once looks like a lens cap.
"""

import math
from typing import Literal

from stirwatch.camera.health.view import View

State = Literal["fine", "covered", "turned"]

SAME_PLACE = 0.2  # likeness; unrelated scenes score under 0.15
STEADY = 0.6  # likeness from one look to the next, for a camera at rest
FOLLOW_S = 2.5  # a time constant
COVER_DETAIL_RATIO = 3.0
RELIT_RATIO = 2.5
CONFIRM_S = 6.0
SETTLE_S = 3.0  # a hand takes a moment to leave, and a camera to swing back
ACCEPT_TURN_S = 300.0
FORGET_AFTER_S = 300.0  # without pictures for longer, night may have fallen


class TamperWatch:
    def __init__(self) -> None:
        self.state: State = "fine"
        self._usual: View | None = None
        self._last: View | None = None
        self._last_s = 0.0
        self._finding = "fine"
        self._finding_since_s = 0.0
        self._changed_s = float("-inf")

    @property
    def sees_usual_view(self) -> bool:
        return self._finding == "fine"

    def is_alert(self, offset_s: float) -> bool:
        """Whether every picture matters, because the view may come back at any moment."""
        return self.state != "fine" or offset_s - self._changed_s < SETTLE_S

    def observe(self, view: View, offset_s: float) -> bool:
        """True if the learnt background belongs to a view that has gone."""
        if self._usual is None or self._last is None or offset_s - self._last_s > FORGET_AFTER_S:
            self._usual = self._last = view
        swinging = not view.is_blank and self._last.likeness(view) < STEADY
        finding = self._judge(self._usual, view)
        if finding != self._finding or (finding != "fine" and swinging):
            self._finding, self._finding_since_s = finding, offset_s
        share = 1 - math.exp((self._last_s - offset_s) / FOLLOW_S)
        self._last, self._last_s = view, offset_s

        before = self.state
        self._advance(self._usual, view, share, held_s=offset_s - self._finding_since_s)
        if self.state != before:
            self._changed_s = offset_s
            return True
        return swinging and self.is_alert(offset_s)

    def _judge(self, usual: View, view: View) -> State | Literal["relit"]:
        if usual.is_blank or usual.likeness(view) >= SAME_PLACE:
            return "fine"
        if view.is_blank:
            return "covered" if usual.detail > COVER_DETAIL_RATIO * view.detail else "relit"
        if not 1 / RELIT_RATIO < view.brightness / usual.brightness < RELIT_RATIO:
            return "relit"
        return "turned"

    def _advance(self, usual: View, view: View, share: float, held_s: float) -> None:
        if self._finding == "fine":
            self.state, self._usual = "fine", usual.blend(view, share)
        elif self.state == "covered" and not view.is_blank:
            self.state = "fine"
        elif held_s < CONFIRM_S:
            return
        elif self._finding == "covered":
            self.state = "covered"
        elif self._finding == "turned" and held_s < ACCEPT_TURN_S:
            self.state = "turned"
        elif self.state != "covered":
            self.state, self._usual = "fine", view
