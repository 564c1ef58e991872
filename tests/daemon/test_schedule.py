from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from stirwatch.hub import Hub
from stirwatch.schedule import Schedule
from stirwatch.settings.loader import parse_settings
from stirwatch.settings.schedule import ArmedPeriod
from stirwatch.wiring.arming import ArmingKeeper

MONDAY = datetime(2027, 1, 4)
NIGHTS = "schedule: [{days: [weekdays], start: 22:00, end: 06:30}]"
DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


class SavedValues(dict):
    load_state = dict.get
    save_state = dict.__setitem__


class Board:
    """A daemon's arming, on a clock that the test sets."""

    def __init__(self, saved, now, config=NIGHTS):
        self.hub = Hub(parse_settings(config))
        self.keeper = ArmingKeeper(self.hub, saved)
        self.armed_at(now)

    def armed_at(self, now):
        self.hub.bus.wall_clock = now.timestamp
        self.keeper.follow_schedule()
        return self.hub.arming.armed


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
    Board(saved, at(0, 23)).hub.arming.set(False, "web")
    assert not Board(saved, at(1, 2)).hub.arming.armed
    assert Board(saved, at(1, 23)).hub.arming.armed  # a day's edges passed while it was off


def test_a_boot_in_1970_moves_nothing():
    saved = SavedValues()
    Board(saved, at(0, 12)).hub.arming.set(True, "socket")
    board = Board(saved, datetime(1970, 1, 2, 12))
    assert board.hub.arming.armed
    assert board.armed_at(at(0, 13))


@pytest.mark.parametrize("by_hand", [False, True])
def test_removing_the_schedule_arms_unless_someone_disarmed(by_hand):
    board = Board(SavedValues(), at(0, 23) if by_hand else at(0, 12))
    board.hub.arming.set(False, "web")
    board.hub.settings = replace(board.hub.settings, schedule=())
    board.hub.reloaded.send(board.hub.settings)
    assert board.hub.arming.armed is not by_hand


def test_an_unreadable_saved_switch_means_armed():
    assert Board(SavedValues(arming=b"\xff{"), at(0, 12), config="").hub.arming.armed
