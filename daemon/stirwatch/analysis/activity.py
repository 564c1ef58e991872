"""Keeps doubtful motion as activity, within a budget. No clock and no I/O.

The budget is a store of seconds of video that fills slowly. The emptier it is, the nearer to an
event a track must come, so the last of it goes to the likeliest motion.
"""

import math

from msgspec import Struct

from stirwatch.analysis.judge import DOUBT_LEVEL
from stirwatch.analysis.spans import SpanSender
from stirwatch.model.observation import Analysis, Sighting
from stirwatch.model.records import Activity, rounded
from stirwatch.model.spans import Doubt
from stirwatch.model.video import Frame
from stirwatch.settings.recording import RecordingSettings

BUDGET_S = 300.0
BUDGET_S_PER_HOUR = 120.0
LONGEST_S = 20.0
_OVER_AFTER_S = 3.0


class _Best(Struct, frozen=True):
    sighting: Sighting
    frame: Frame


class ActivityKeeper:
    def __init__(self, settings: RecordingSettings, spans: SpanSender) -> None:
        self._settings, self._spans = settings, spans
        self._best: _Best | None = None  # of the open stretch
        self._zones: dict[str, None] = {}
        self._full_at_s = self._closed_s = -math.inf  # when the budget will be full again

    def reconfigure(self, settings: RecordingSettings) -> None:
        self._settings = settings

    def update(self, analysis: Analysis, earliest_s: float) -> None:
        """For each look while armed with no event open. Nothing is dated before `earliest_s`."""
        now_s, spans = analysis.observation.offset_s, self._spans
        if self._best and (
            now_s - spans.latest.until_s >= _OVER_AFTER_S or now_s - spans.latest.from_s > LONGEST_S
        ):
            self.close()
        candidates = [each for each in analysis.observation.sightings if each.is_candidate]
        if not (candidates and self._settings.activity and self._settings.enabled):
            return
        likeliest = max(candidates, key=lambda each: each.score)
        if self._best:
            spans.extend(now_s)
        elif self._can_afford(likeliest.score, now_s):
            spans.open(max(likeliest.began_s, earliest_s, self._closed_s), now_s)
        else:
            return
        self._zones.update(dict.fromkeys(zone for each in candidates for zone in each.zones))
        if self._best is None or likeliest.score > self._best.sighting.score:
            self._best = _Best(likeliest, analysis.frame)

    def hand_over(self) -> None:
        """An event has taken the open span, which then costs the budget nothing."""
        self._best, self._zones = None, {}

    def close(self) -> None:
        if self._best is None:
            return
        span, best, settings = self._spans.latest, self._best.sighting, self._settings
        record = Activity(
            offset_s=span.from_s,
            reason=best.reason.value,
            score=round(best.score, 2),
            duration_s=round(span.until_s - span.from_s, 3),
            zones=tuple(self._zones),
            boxes=(rounded(best.box),),
        )
        is_wanted = settings.activity and settings.enabled
        self._spans.close(span.until_s, Doubt(record, self._best.frame) if is_wanted else None)
        video_s = record.duration_s + settings.pre_roll_s + max(settings.post_roll_s, _OVER_AFTER_S)
        self._full_at_s = max(self._full_at_s, span.from_s) + video_s * 3600 / BUDGET_S_PER_HOUR
        self._closed_s = span.until_s
        self.hand_over()

    def _can_afford(self, score: float, now_s: float) -> bool:
        spent_s = max(0.0, self._full_at_s - now_s) * BUDGET_S_PER_HOUR / 3600
        return spent_s < BUDGET_S and score > DOUBT_LEVEL * (1 - spent_s / BUDGET_S)
