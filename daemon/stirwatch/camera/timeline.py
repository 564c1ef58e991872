"""Turns whatever time a camera or a file claims into time that never falls, jumps or stalls.

Frames come in decoding order. One that is shown after all before it *leads*. The B-frames that
follow it are shown earlier, and are placed between it and the last leader, in proportion. So only
the steps from leader to leader have to be made sound.
"""

import math
import statistics
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

_LEAST_STEP_S = 0.001
_REORDER_S = 1.0  # how far back B-frames may reach when the last leader's time is no guide
_LONGEST_PAUSE_S = 10.0  # in a file; and ten usual steps, for a time-lapse
_BESIDE_S = 2.0  # sound that claims to be further than this from the video is on another clock

# How far a camera's time may stray from the time of arrival before it is put right at once.
_BEHIND_S, _AHEAD_S = 0.6, 0.4
_CAUGHT_UP_S = 0.2
# Frames are held while their delay still shrinks, as it does in the burst that follows a stall.
_SETTLED_AFTER_S, _LONGEST_HOLD_S = 0.3, 2.0
# A smaller error is worked off, by at most this share of each step.
_SLEW, _SLEW_WINDOW_S, _TOLERATED_S = 0.05, 2.0, 0.04


# An item, its time and its number, which counts frames, lost ones too.
Placed: TypeAlias = tuple[Any, float, int]


class _Entry(Struct):
    item: Any
    stamp_s: float | None
    step_s: float | None = None  # a leader's, by the source's clock, if that went forward
    back: float | None = None  # a B-frame's share of the way back to the leader before
    is_beside: bool = False
    time_s: float = 0.0
    arrived_s: float = 0.0


class Timeline:
    """For a file. Its own steps stand, except those that fall, stop or are a long pause."""

    def __init__(self, usual_step_s: float | None = None) -> None:
        self._steps_s: deque[float] = deque([usual_step_s] if usual_step_s else [], maxlen=16)
        self._periods_s = self._steps_s.copy()  # from frame to frame, B-frames included
        self._stamps_s: tuple[float, float] | None = None  # of the last two leaders to come in
        self._leader_s: float | None = None  # the last one placed, with its stamp and its step
        self._leader_stamp_s: float | None = None
        self._leader_step_s = 0.0
        self._number = self._leader_number = -1
        self._beside_shift_s, self._beside_s = math.inf, -math.inf

    def add(self, item: Any, stamp_s: float | None, keyframe: bool) -> list[Placed]:
        entry = self._enter(item, stamp_s, keyframe)
        if entry.back is None and self._leader_s is not None:
            step_s = entry.step_s
            if step_s is None or step_s > _LONGEST_PAUSE_S:
                usual_s = self._usual_step_s()
                if step_s is None or step_s > 10 * usual_s:
                    step_s = (self._period_s() if keyframe else usual_s) or _LEAST_STEP_S
            entry.time_s = self._leader_s + step_s
        return [self._place(entry)]

    def add_beside(self, item: Any, stamp_s: float | None) -> list[Placed]:
        """Something on the video's clock that is no frame of it, such as sound."""
        return [self._place(_Entry(item, stamp_s, is_beside=True))] if self._number >= 0 else []

    def finish(self) -> list[Placed]:
        return []

    def _enter(self, item: Any, stamp_s: float | None, keyframe: bool) -> _Entry:
        entry = _Entry(item, stamp_s)
        if stamp_s is None:
            return entry
        before_s, newest_s = self._stamps_s or (math.inf, math.inf)
        if before_s < stamp_s < newest_s and not keyframe:
            entry.back = (newest_s - stamp_s) / (newest_s - before_s)
        elif stamp_s > newest_s:
            entry.step_s, self._stamps_s = stamp_s - newest_s, (newest_s, stamp_s)
        else:
            self._stamps_s = stamp_s - _REORDER_S, stamp_s
        return entry

    def _place(self, entry: _Entry, lost: int = 0) -> Placed:
        if entry.is_beside:
            return entry.item, self._beside(entry.stamp_s), 0
        self._number += 1 + lost
        if entry.back is not None and self._leader_s is not None:
            return entry.item, self._leader_s - entry.back * self._leader_step_s, self._number
        if self._leader_step_s:
            frames = self._number - lost - self._leader_number
            self._periods_s.append(self._leader_step_s / frames)
        if self._leader_s is not None:
            self._leader_step_s = entry.time_s - self._leader_s
            self._steps_s.append(self._leader_step_s)
        self._leader_s, self._leader_stamp_s = entry.time_s, entry.stamp_s
        self._leader_number = self._number
        return entry.item, entry.time_s, self._number

    def _beside(self, stamp_s: float | None) -> float:
        time_s = video_s = self._leader_s or 0.0
        if stamp_s is not None:
            reach_s = _BESIDE_S + self._leader_step_s
            if self._leader_stamp_s is not None and abs(stamp_s - self._leader_stamp_s) < reach_s:
                self._beside_shift_s = video_s - self._leader_stamp_s
            elif not abs(stamp_s + self._beside_shift_s - video_s) < reach_s:
                self._beside_shift_s = video_s - stamp_s
            time_s = stamp_s + self._beside_shift_s
        self._beside_s = max(time_s, self._beside_s + 1e-6)
        return self._beside_s

    def _period_s(self) -> float:
        return _usual(self._periods_s) or self._usual_step_s()

    def _usual_step_s(self) -> float:
        return _usual(self._steps_s)


class LiveTimeline(Timeline):
    """For a camera. Its own steps stand while they agree with when its frames arrive.

    Times are those of `now_s`, less the least delay that the frames have shown.
    """

    def __init__(self, now_s: Callable[[], float], earliest_s: Callable[[], float]) -> None:
        super().__init__()
        self._now_s, self._earliest_s = now_s, earliest_s
        self._scale = 1.0  # real seconds to one of the camera's
        self._arrived_s = self._guess_s = 0.0  # of the last leader to come in
        self._claimed_step_s = 0.0  # the last leader's, unless it was of no use
        self._held: list[_Entry] = []
        self._held_from_s, self._has_crept = 0.0, False
        self._least_lag_s, self._least_lag_at_s = math.inf, 0.0
        self._window_from_s = self._error_s = 0.0
        self._anchored_s = self._claimed_since_s = 0.0

    @property
    def is_steady(self) -> bool:
        """Whether the camera's clock is good enough for frames to be fetched a little late."""
        is_on_time = self._arrived_s - self._guess_s < _CAUGHT_UP_S
        return self._claimed_step_s > 0 and self._scale == 1 and is_on_time and not self._held

    def add(self, item: Any, stamp_s: float | None, keyframe: bool) -> list[Placed]:
        entry, now_s = self._enter(item, stamp_s, keyframe), self._now_s()
        if entry.back is not None:
            return self._pass(entry)
        is_first = self._leader_s is None and not self._held
        waited_s, step_before_s = now_s - self._arrived_s, self._claimed_step_s
        entry.time_s = self._guess_s = now_s if is_first else self._guess(entry, now_s)
        self._arrived_s = entry.arrived_s = now_s
        lag_s = now_s - entry.time_s
        if not self._held:
            if -_AHEAD_S < lag_s < _BEHIND_S and not (is_first and stamp_s is not None):
                self._watch_drift(lag_s, now_s)
                return [self._place(entry, self._lost_before(entry))]
            self._held_from_s, self._least_lag_s = now_s, math.inf
            # With neither a stall nor a jump to blame, the camera's clock runs at the wrong speed.
            has_stalled = waited_s > 1.5 * self._usual_step_s() + _AHEAD_S
            self._has_crept = 0 < self._claimed_step_s < 2.5 * step_before_s and not has_stalled
        self._held.append(entry)
        if lag_s < self._least_lag_s:
            if lag_s < self._least_lag_s - 0.01:
                self._least_lag_at_s = now_s
            self._least_lag_s = lag_s
        if self._leader_s is not None and abs(lag_s) < _CAUGHT_UP_S:
            return self._release(0.0)
        has_settled = now_s - self._least_lag_at_s >= _SETTLED_AFTER_S
        if has_settled or now_s - self._held_from_s >= (
            _SETTLED_AFTER_S * 2 if self._has_crept else _LONGEST_HOLD_S
        ):
            if self._has_crept and self._claimed_since_s:
                scale = (now_s - self._anchored_s) / self._claimed_since_s
                self._scale = 1.0 if abs(scale - 1) < _SLEW else scale
            return self._release(self._least_lag_s)
        return []

    def add_beside(self, item: Any, stamp_s: float | None) -> list[Placed]:
        if self._held:
            return self._pass(_Entry(item, stamp_s, is_beside=True))
        return super().add_beside(item, stamp_s)

    def finish(self) -> list[Placed]:
        return self._release(self._least_lag_s) if self._held else []

    def _pass(self, entry: _Entry) -> list[Placed]:
        if self._held:
            self._held.append(entry)
            return []
        return [self._place(entry)]

    def _guess(self, entry: _Entry, now_s: float) -> float:
        """A leader's time, as long as nothing turns out to be wrong."""
        waited_s, had_step = now_s - self._arrived_s, self._claimed_step_s > 0
        step_s = (entry.step_s or 0.0) * self._scale
        is_a_jump = (
            step_s > 1 and step_s > max(0, now_s - self._guess_s) + 1 + 3 * self._usual_step_s()
        )
        self._claimed_step_s = 0.0 if is_a_jump else step_s / self._scale
        if self._claimed_step_s:
            self._claimed_since_s += self._claimed_step_s
            slew_s = min(max(self._error_s, -_SLEW * step_s), _SLEW * step_s)
            self._error_s -= slew_s
            return self._guess_s + step_s + slew_s
        self._anchored_s, self._claimed_since_s = now_s, 0.0
        usual_s = self._usual_step_s()
        if usual_s and (had_step or self._held or waited_s > _BEHIND_S + usual_s):
            return self._guess_s + usual_s
        return max(now_s, self._guess_s + _LEAST_STEP_S)

    def _watch_drift(self, lag_s: float, now_s: float) -> None:
        self._least_lag_s = min(self._least_lag_s, lag_s)
        if now_s - self._window_from_s >= _SLEW_WINDOW_S:
            self._error_s = self._least_lag_s if abs(self._least_lag_s) > _TOLERATED_S else 0.0
            self._window_from_s, self._least_lag_s = now_s, math.inf

    def _release(self, shift_s: float) -> list[Placed]:
        held, self._held = self._held, []
        leaders = [entry for entry in held if entry.back is None and not entry.is_beside]
        earliest_s = (
            self._earliest_s() if self._leader_s is None else self._leader_s + _LEAST_STEP_S
        )
        _shift(leaders, shift_s, earliest_s)
        self._guess_s = leaders[-1].time_s
        self._anchored_s = self._window_from_s = self._arrived_s
        self._claimed_since_s, self._error_s, self._least_lag_s = 0.0, 0.0, math.inf
        return [
            self._place(entry, 0 if self._has_crept else self._lost_before(entry)) for entry in held
        ]

    def _lost_before(self, entry: _Entry) -> int:
        if entry.is_beside or entry.back is not None or self._leader_s is None:
            return 0
        step_s = entry.time_s - self._leader_s
        if step_s < _AHEAD_S or len(self._steps_s) < 3:
            return 0
        usual_s = self._usual_step_s()
        return round((step_s - usual_s) / self._period_s()) if step_s > 2.5 * usual_s else 0


def _usual(steps_s: Sequence[float]) -> float:
    """The mean without the pauses. Frames that come in bunches have no useful median."""
    if not steps_s:
        return 0.0
    longest_s = max(3 * statistics.fmean(steps_s), _AHEAD_S)
    return statistics.fmean(step_s for step_s in steps_s if step_s <= longest_s)


def _shift(leaders: Sequence[_Entry], by_s: float, earliest_s: float) -> None:
    """Those that would come too early are squeezed together, and none is left in its future."""
    first_s, last_s = leaders[0].time_s, leaders[-1].time_s
    new_first_s = max(first_s + by_s, earliest_s)
    new_last_s = max(last_s + by_s, new_first_s + _LEAST_STEP_S * (len(leaders) - 1))
    squeeze = (new_last_s - new_first_s) / (last_s - first_s) if last_s > first_s else 1.0
    for entry in leaders:
        time_s = min(
            new_first_s + (entry.time_s - first_s) * squeeze, entry.arrived_s + _CAUGHT_UP_S
        )
        entry.time_s = max(time_s, earliest_s)
        earliest_s = entry.time_s + _LEAST_STEP_S / 10
