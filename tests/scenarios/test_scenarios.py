"""A compact set of the scenarios. `python -m tests.scenarios.sweep` runs the wide one."""

import numpy as np
import pytest

from tests.scenarios import visits
from tests.scenarios.backdrops import FOOTAGE
from tests.scenarios.catalogue import COMPACT_TAKES, QUIET, Case, cases
from tests.scenarios.figures import CUT_OUTS
from tests.scenarios.light import ONSET_S
from tests.scenarios.scene import Scene
from tests.scenarios.stage import Take
from tests.scenarios.watch import watch
from tests.support.labelled import require


@pytest.mark.parametrize("case", list(cases(COMPACT_TAKES)), ids=str)
def test_scenario(case):
    if case.take.backdrop in FOOTAGE:
        require(FOOTAGE[case.take.backdrop])
    for footage, *_ in CUT_OUTS.values() if case.take.is_real else ():
        require(footage)
    scene = Scene(case)
    assert scene.fault(watch(scene.shots())) is None


@pytest.mark.parametrize("visitor", ["dash", "fast-car"])
@pytest.mark.parametrize("seed", range(8))  # each enters at another phase of the idle looks
def test_an_idle_camera_finds_what_is_in_view_for_half_a_second(visitor, seed):
    scene = Scene(Case(QUIET, visitor, Take("yard", 320, 180, 25, seed)))
    assert scene.fault(watch(scene.shots())) is None


def test_a_small_zone_on_one_lane_fires_for_minutes_of_traffic():
    take = Take("yard", 256, 192, 10, seed=5)
    scene = Scene(Case(QUIET, "traffic", take))
    scene.visitor = visits.traffic(take, np.random.default_rng(5), ONSET_S, lasts_s=120)
    scene.length_s = scene.visitor.done_s + 6
    lane = "[[0.45, 0.82], [0.55, 0.82], [0.55, 0.9], [0.45, 0.9]]"
    outcome = watch(scene.shots(), config=f"detection: {{zones: {{lane: {{points: {lane}}}}}}}")
    (event,) = outcome.events
    assert event.zones == ("lane",)
    assert event.start_s < ONSET_S + 1 and event.last_seen_s > scene.visitor.done_s - 4
