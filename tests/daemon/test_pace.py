import numpy as np
import pytest

from stirwatch.analysis.pace import Pacer
from stirwatch.camera.rates import RateMeter
from tests.support.parts import Parts


@pytest.mark.parametrize("fps", [2, 9.9, 10, 12, 15, 25, 29.97, 60])
def test_about_ten_frames_a_second_are_picked_despite_jitter(fps):
    offsets_s = np.arange(0, 100, 1 / fps)
    offsets_s += np.random.default_rng(0).uniform(-0.004, 0.004, len(offsets_s))
    assert sum(map(Pacer(10).is_due, offsets_s)) == pytest.approx(100 * min(fps, 10), abs=2)


def test_a_pause_is_not_made_up_for():
    offsets_s = [0, *np.arange(60, 61, 0.02)]
    assert sum(map(Pacer(10).is_due, offsets_s)) <= 12


@pytest.mark.parametrize(
    ("speed", "load", "is_behind"),
    [(1, 0.3, False), (0.5, 0.6, True), (1, 0.99, True), (50, 0.99, False)],
    ids=["keeping up", "queueing", "dropping", "faster than real time"],
)
def test_falling_behind_is_reported_and_so_is_recovery(speed, load, is_behind):
    parts, records = Parts(), []
    parts.bus.subscribe(records.append)
    meter = RateMeter(parts.problems)
    for now_s in np.arange(0, 10, 0.1):
        meter.note(now_s * speed, True, 0.1 * load, now_s)
    assert ("analysis_behind" in parts.problems.standing()) == is_behind
    assert meter.analysis_fps == pytest.approx(10)
    for now_s in np.arange(0, 10, 0.1):
        meter.note(10 * speed + now_s, True, 0.01, 10 + now_s)
    assert [record.ok for record in records] == ([False, True] if is_behind else [])
