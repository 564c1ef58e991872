from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from stirwatch.analysis.schedule import SavedSwitch, Schedule
from stirwatch.settings.schedule import ArmedPeriod
from tests.support.parts import Parts

MONDAY = datetime(2027, 1, 4)
NIGHTS = "schedule: [{days: [weekdays], start: 22:00, end: 06:30}]"
DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


class SavedValues(dict):
    load_state = dict.get
    save_state = dict.__setitem__


class Board(Parts):
    """A daemon's arming, on a clock that the test sets."""

    def __init__(self, saved, now, config=NIGHTS):
        super().__init__(config)
        self.switch = SavedSwitch(self.settings, self.arming, self.clock, saved)
        self.bus.subscribe(self.switch.on_record)
        self.armed_at(now)

    def armed_at(self, now):
        self.wall_clock = now.timestamp
        self.switch.follow_schedule()
        return self.arming.armed


def at(day, hour, minute=0):
    return MONDAY + timedelta(days=day, hours=hour, minutes=minute)


@given(
    st.lists(
        st.tuples(st.integers(0, 6), st.integers(0, 23), st.integers(1, 23)), min_size=1, max_size=6
    )
)
def test_the_schedule_agrees_with_marking_every_hour(periods):
    schedule = Schedule(
        [ArmedPeriod((DAYS[d],), f"{h}:00", f"{(h + n) % 24}:00") for d, h, n in periods]
    )
    armed_hours = {(d * 24 + h + i) % 168 for d, h, n in periods for i in range(n)}
    assert {h for h in range(168) if schedule.last_edge(at(0, h, 30)).armed} == armed_hours


def test_nights_run_over_midnight_and_into_saturday():
    board = Board(SavedValues(), at(0, 3))
    times = [at(0, 3), at(0, 21, 59), at(0, 22), at(1, 6, 29), at(1, 6, 30), at(5, 3), at(5, 23)]
    assert [board.armed_at(now) for now in times] == [False, False, True, True, False, True, False]


def test_a_manual_choice_stands_until_the_next_edge_even_across_a_restart():
    saved = SavedValues()
    Board(saved, at(0, 23)).arming.set(False, "web")
    assert not Board(saved, at(1, 2)).arming.armed
    assert Board(saved, at(1, 23)).arming.armed  # a day's edges passed while it was off


def test_a_boot_in_1970_moves_nothing():
    saved = SavedValues()
    Board(saved, at(0, 12)).arming.set(True, "socket")
    board = Board(saved, datetime(1970, 1, 2, 12))
    assert board.arming.armed
    assert board.armed_at(at(0, 13))


@pytest.mark.parametrize("by_hand", [False, True])
def test_removing_the_schedule_arms_unless_someone_disarmed(by_hand):
    board = Board(SavedValues(), at(0, 23) if by_hand else at(0, 12))
    board.arming.set(False, "web")
    board.switch.reconfigure(replace(board.settings, schedule=()))
    assert board.arming.armed is not by_hand


def test_an_unreadable_saved_switch_means_armed():
    assert Board(SavedValues(arming=b"\xff{"), at(0, 12), config="").arming.armed
