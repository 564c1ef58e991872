"""A compact set of the scenarios. `python -m tests.scenarios.sweep` runs the wide one."""

from dataclasses import replace

import numpy as np
import pytest

from tests.scenarios import visits
from tests.scenarios.backdrops import FOOTAGE
from tests.scenarios.catalogue import AMBIGUOUS, COMPACT_TAKES, QUIET, VISITS, Case, cases
from tests.scenarios.figures import CUT_OUTS
from tests.scenarios.light import ONSET_S
from tests.scenarios.scene import Scene
from tests.scenarios.stage import Take
from tests.support.labelled import require

# By disturbance, visitor and seed. docs/events.md has these limits.
KNOWN_FAULTS = {
    ("D5-night", "corner", 2): "only activity: in the dark, scraps of it show in three frames",
    ("D5-fog", "peek-fence", 2): "only activity: in fog, a small head changes too little",
    ("D6-rain", "far-head-on", 1): "only activity: the figure is no larger than the streaks",
    ("D6-insects", "far-head-on", 3): "late: the figure hardly changes until it is nearer",
    ("D7-real", "stay", 2): "kept open: ripples stir the ghost of a minute's stay",
    ("D6-rain", "stay-animal", 2): "kept open: rain stirs the ghost of a minute's stay",
}


def compact_cases():
    for case in cases(COMPACT_TAKES):
        if case.visitor in VISITS and case.take.seed == COMPACT_TAKES[-1].seed:
            case = replace(case, take=replace(case.take, is_real=True))
        why = KNOWN_FAULTS.get((case.disturbance, case.visitor, case.take.seed))
        if case.disturbance not in AMBIGUOUS:
            yield pytest.param(
                case, marks=[pytest.mark.xfail(reason=why, strict=True)] if why else []
            )


@pytest.mark.parametrize("case", list(compact_cases()), ids=str)
def test_scenario(case):
    if case.take.backdrop in FOOTAGE:
        require(FOOTAGE[case.take.backdrop])
    for footage, *_ in CUT_OUTS.values() if case.take.is_real else ():
        require(footage)
    scene = Scene(case)
    assert scene.fault(scene.run()) is None


@pytest.mark.parametrize("visitor", ["dash", "fast-car"])
@pytest.mark.parametrize("seed", range(8))  # each enters at another phase of the idle looks
def test_an_idle_camera_finds_what_is_in_view_for_half_a_second(visitor, seed):
    scene = Scene(Case(QUIET, visitor, Take("yard", 320, 180, 25, seed)))
    assert scene.fault(scene.run()) is None


def test_a_small_zone_on_one_lane_fires_for_minutes_of_traffic():
    take = Take("yard", 256, 192, 10, seed=5)
    scene = Scene(Case(QUIET, "traffic", take))
    scene.visitor = visits.traffic(take, np.random.default_rng(5), ONSET_S, lasts_s=120)
    scene.length_s = scene.visitor.done_s + 6
    lane = "[[0.45, 0.82], [0.55, 0.82], [0.55, 0.9], [0.45, 0.9]]"
    outcome = scene.run(config=f"detection: {{zones: {{lane: {{points: {lane}}}}}}}")
    (event,) = outcome.events
    assert event.zones == ("lane",)
    assert event.start_s < ONSET_S + 1 and event.last_seen_s > scene.visitor.done_s - 4
