"""What the user is told: why nothing came of something, and that the camera is too slow."""

import pytest

from stirwatch.analysis.explain import Explainer
from stirwatch.analysis.rate_check import PROBLEM, RateCheck
from stirwatch.model.observation import Reason
from stirwatch.model.video import Gap
from tests.analysis.test_analyser import Run, filmed


def explained(run, script):
    stretches = []
    explainer = Explainer(stretches.append)
    run.bus.subscribe(explainer.on_record)
    run.analyser.analysed.subscribe(explainer.on_analysis)
    run(script)
    explainer.finish()
    return stretches


def test_events_are_explained_with_the_times_of_their_records():
    run = Run("events: {max_length: 4s}")
    learning, *events = explained(run, lambda: filmed(16, [(3, 9)]))
    ends = [record for record in run.records if record.type == "motion_end"]
    assert learning.reason is Reason.LEARNING and len(ends) == 2
    assert [(each.start_s, each.end_s, each.reason) for each in events] == [
        (end.offset_s - end.duration_s, end.offset_s, Reason.MOTION) for end in ends
    ]


@pytest.mark.parametrize(
    ("config", "armed", "text"),
    [
        ("events: {confirm: 20s}", True, "gone too soon"),
        ("detection: {min_size: 8%}", True, "smaller than min_size"),
        ("detection: {zones: {sky: {points: [[0, 0], [1, 0], [1, 0.1]]}}}", True, "outside every"),
        ("", False, "something moved while the camera was disarmed"),
    ],
)
def test_a_walk_that_is_no_event_is_explained_by_the_nearest_it_came(config, armed, text):
    run = Run(config)
    run.arming.restore(armed)
    _, walk = explained(run, lambda: filmed(9, [(3, 6)]))
    assert walk.text.startswith(f"no event: {text}")
    assert (walk.start_s, walk.end_s) == pytest.approx((3, 6), abs=0.5)


def test_a_camera_that_is_too_slow_is_a_problem_and_an_outage_is_not():
    run, standing = Run(), []
    run.analyser.analysed.subscribe(RateCheck(run.problems).on_analysis)

    def script():
        for start_s, every in ((0, 10), (30, 10), (45, 20), (60, 1)):
            yield from list(filmed(14, start_s=start_s))[::every]
            standing.append(run.problems.standing())
            if start_s == 0:
                yield Gap()

    run(script)
    assert [list(each) for each in standing] == [[], [], [PROBLEM], []]
    assert "only every" in standing[2][PROBLEM]
