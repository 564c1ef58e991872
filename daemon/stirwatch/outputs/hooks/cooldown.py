"""Keeps a hook quiet for a while after an alert, without leaving an event half told."""

import math

from stirwatch.model.records import Activity, Record, Segment, Snapshot

_CLOSING_TYPES = ("motion_end", "clip", "clip_failed")
_NEVER_SKIPPED = ("kept", "deleted")
_REMEMBERED_EVENTS = 64


class Cooldown:
    def __init__(self) -> None:
        self._alerted_s = -math.inf
        self._told: dict[int, set[str]] = {}  # by event; empty if all of it was skipped

    def allows(self, record: Record, cooldown_s: float, now_s: float) -> bool:
        if record.type in _NEVER_SKIPPED or not hasattr(record, "event"):
            return not isinstance(record, Activity | Segment) or self._take(cooldown_s, now_s)
        was_skipped = self._told.get(record.event) == set()
        told = self._told.setdefault(record.event, set())
        if len(self._told) > _REMEMBERED_EVENTS:
            del self._told[next(iter(self._told))]
        is_peak = isinstance(record, Snapshot) and record.moment == "peak"
        is_closing = is_peak or record.type in _CLOSING_TYPES
        if told and (is_closing or record.type not in told):
            is_allowed = True
        else:
            is_allowed = not (was_skipped and is_closing) and self._take(cooldown_s, now_s)
        if is_allowed:
            told.add(record.type)
        return is_allowed

    def _take(self, cooldown_s: float, now_s: float) -> bool:
        if now_s - self._alerted_s < cooldown_s:
            return False
        self._alerted_s = now_s
        return True
