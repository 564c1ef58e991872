"""Events in real footage, with the default settings."""

from itertools import islice

import pytest

from stirwatch.settings.detection import EventSettings
from tests.scenarios.watch import watch
from tests.support.labelled import frame_rate, read_frames, require

# First and last frames, from the Wallflower set's own scripts (Toyama, Krumm, Brumitt, Meyers).
# The 1978 is model-labelled: the script says 1918, but the visitor sits on until then.
WALLFLOWER_VISITS = {
    "wallflower-TimeOfDay": [(1831, 1978), (3072, 3244), (4739, 4933)],
    "wallflower-LightSwitch": [(796, 829), (1844, 2202)],
    "wallflower-WavingTrees": [(242, 286)],
}
SLACK_S = 3.0
# Model-labelled: a frame, and a point on the deer in it. Both are out of sight by frame 750.
DEER = [(94, 0.30, 0.38), (500, 0.56, 0.54), (521, 0.35, 0.43), (568, 0.25, 0.31)]


def events_in(scene, from_frame=0, **options):
    require(scene)
    return watch(islice(read_frames(scene), from_frame, None), frame_rate(scene), **options).events


@pytest.mark.parametrize("from_frame", range(3))  # so that no pass is the luck of one phase
@pytest.mark.parametrize("scene", WALLFLOWER_VISITS)
def test_every_visit_is_an_event_and_nothing_else_is(scene, from_frame):
    spans = [(event.start_s, event.last_seen_s) for event in events_in(scene, from_frame)]
    fps = frame_rate(scene)
    visits = [(first / fps, last / fps) for first, last in WALLFLOWER_VISITS[scene]]
    assert len(spans) == len(visits), spans
    for (start_s, end_s), (enters_s, leaves_s) in zip(spans, visits, strict=True):
        assert start_s == pytest.approx(enters_s, abs=SLACK_S), spans
        assert end_s <= leaves_s + SLACK_S, spans


@pytest.fixture(scope="module")
def backyard():
    """The events, and each frame's observation."""
    seen = []
    scene = "cmpen454-ADeerBackyard"
    return events_in(scene, on_frame=lambda _, each: seen.append(each), every_frame=True), seen


def is_on(sighting, x, y):
    left, top, width, height = sighting.box
    return left <= x <= left + width and top <= y <= top + height and width * height < 0.1


@pytest.mark.parametrize(("frame", "x", "y"), DEER)
def test_the_deer_are_found_during_an_event(backyard, frame, x, y):
    events, seen = backyard
    assert any(is_on(thing, x, y) for thing in seen[frame].sightings)
    assert any(
        e.start_s <= frame / 25 <= e.last_seen_s + EventSettings().quiet_gap_s for e in events
    )


LOST_BEHIND_THE_BUSH = pytest.mark.xfail(
    strict=True, reason="after the bush its new track stays unconfirmed among the lamp's patches"
)


@pytest.mark.parametrize(
    ("frame", "x", "y"),
    [*DEER[:2], *(pytest.param(*point, marks=LOST_BEHIND_THE_BUSH) for point in DEER[2:])],
)
def test_the_deer_are_confirmed_movers(backyard, frame, x, y):
    _, seen = backyard
    movers = [mover for each in seen[frame - 5 : frame + 6] for mover in each.movers]
    assert any(is_on(mover, x, y) for mover in movers)


def test_the_lamp_that_fades_up_is_soon_learnt(backyard):
    _, seen = backyard
    assert max(each.area for each in seen[160:]) < 0.05


def test_nothing_moves_once_the_deer_have_gone(backyard):
    events, _ = backyard
    assert events[-1].last_seen_s < 750 / 25


def test_a_change_of_brightness_is_no_event():
    assert events_in("dvrscan-brightness_change") == []
