"""Events in real footage, with the default settings."""

from itertools import islice

import pytest

from tests.scenarios.clips import CLIPS, Clip
from tests.scenarios.watch import watch
from tests.support.labelled import require

WALLFLOWER = [name for name in CLIPS if name.startswith("wallflower")]
BACKYARD = "cmpen454-ADeerBackyard"
SLACK_S = 3.0
# Model-labelled: a moment, and a point on the deer in it. Both are out of sight by 30 s.
DEER = [(3.76, 0.30, 0.38), (20.0, 0.56, 0.54), (20.84, 0.35, 0.43), (22.72, 0.25, 0.31)]


@pytest.mark.parametrize("name", [name for name in CLIPS if name not in WALLFLOWER])
def test_events_cover_each_visit_and_start_nowhere_else(name):
    require(name)
    clip = Clip(name)
    assert clip.fault(watch(clip.shots())) is None


@pytest.mark.parametrize("from_frame", range(2))  # so that no pass is the luck of one phase
@pytest.mark.parametrize("name", WALLFLOWER)
def test_each_visit_is_one_event_as_the_light_comes_and_goes(name, from_frame):
    require(name)
    clip = Clip(name)
    events, (visits, unscored) = watch(islice(clip.shots(), from_frame, None)).events, clip.labels
    assert len(events) == len(visits), events
    for event, (enters_s, leaves_s) in zip(events, visits, strict=True):
        assert event.start_s == pytest.approx(enters_s, abs=SLACK_S), events
        assert unscored or event.last_seen_s <= leaves_s + SLACK_S, events


@pytest.fixture(scope="module")
def backyard():
    """The events, and each look's observation."""
    require(BACKYARD)
    seen = []
    return watch(Clip(BACKYARD).shots(), lambda _, each: seen.append(each)).events, seen


def is_on(sighting, x, y):
    left, top, width, height = sighting.box
    return left <= x <= left + width and top <= y <= top + height and width * height < 0.1


@pytest.mark.parametrize(("at_s", "x", "y"), DEER)
def test_the_deer_are_confirmed_movers(backyard, at_s, x, y):
    events, seen = backyard
    movers = [mover for each in seen if abs(each.offset_s - at_s) <= 0.21 for mover in each.movers]
    assert any(is_on(mover, x, y) for mover in movers)
    assert any(event.start_s <= at_s <= event.last_seen_s + 0.21 for event in events)


def test_the_lamp_that_fades_up_is_soon_learnt(backyard):
    _, seen = backyard
    assert max(each.area for each in seen if each.offset_s >= 6.4) < 0.05


def test_nothing_moves_once_the_deer_have_gone(backyard):
    events, _ = backyard
    assert events[-1].last_seen_s < 30
