"""Frames that the Analyser skips make no difference to the events."""

import random
from itertools import pairwise

import numpy as np
import pytest
from msgspec.structs import replace

from tests.analysis.test_analyser import Run, filmed

STEADY = "analysis: {idle_fps: 10, motion_fps: 10}\n"
HALVES = (
    "detection:\n  zones:\n"
    "    a: {points: [[0, 0], [0.3, 0], [0.3, 1], [0, 1]]}\n"
    "    b: {points: [[0.6, 0], [1, 0], [1, 1], [0.6, 1]]}\n"
)


class Looks(Run):
    def __init__(self, config=""):
        super().__init__(config)
        self.looked_s, self.announced_s = [], []
        self.analyser.analysed.subscribe(lambda each: self.looked_s.append(each.frame.offset_s))
        self.bus.subscribe(lambda _: self.announced_s.append(self.clock.now_s()))

    def spacing_s(self, from_s, to_s):
        looks_s = [each for each in self.looked_s if from_s <= each <= to_s]
        return {round(after - before, 1) for before, after in pairwise(looks_s)}


@pytest.mark.parametrize("seed", range(10))
def test_an_event_starts_just_as_if_no_frame_were_skipped(seed):
    enters_s = 5 + seed / 10  # every phase of the looks
    walk = enters_s, enters_s + random.Random(seed).choice([0.8, 1, 1.5, 3])
    skipping, steady = Looks(), Looks(STEADY)
    for run in (skipping, steady):
        assert run(lambda: filmed(15, [walk], seed=seed)) == ["motion", "quiet"]
    assert skipping.spacing_s(3, enters_s - 0.45) == {0.4} and steady.spacing_s(0, 15) == {0.1}
    assert 0 <= skipping.announced_s[0] - steady.announced_s[0] < 0.4  # the wait for a look
    assert (
        skipping.records[0].offset_s
        == steady.records[0].offset_s
        == pytest.approx(enters_s, abs=0.11)
    )
    assert skipping.records[1].offset_s == pytest.approx(steady.records[1].offset_s, abs=0.21)


def test_the_rate_follows_the_doubt():
    run = Looks()
    run(lambda: filmed(20, [(5, 9)]))
    assert run.spacing_s(6.5, 8.8) == {0.3}
    assert run.spacing_s(9.3, 15) == {0.1}  # the quiet gap, and a little after it
    assert run.spacing_s(17, 19.8) == {0.4}


def test_a_zone_without_motion_keeps_the_full_rate():
    run = Looks(HALVES)
    run(lambda: filmed(9, [(5, 9)]))
    assert run.spacing_s(5.5, 9) == {0.1}


def test_the_idle_rate_is_a_setting():
    run = Looks("analysis: {idle_fps: 5}")
    run(lambda: filmed(6))
    assert run.spacing_s(3.5, 6) == {0.2}


def test_a_camera_that_slows_down_is_looked_at_as_often():
    run = Looks()
    run(lambda: (frame for n, frame in enumerate(filmed(12)) if n < 50 or n % 5 == 0))
    assert run.spacing_s(6, 12) == {0.5}


def test_a_viewer_gets_every_frame_and_changes_nothing():
    alone, watched, shown_s = Looks(), Looks(), []
    watched.analyser.watched.subscribe(lambda each: shown_s.append(each.observation.offset_s))
    for run in (alone, watched):
        run(lambda: filmed(16, [(5, 9)]))
    assert shown_s == [frame.offset_s for frame in filmed(16)]
    assert watched.looked_s == alone.looked_s
    assert [replace(r, time="") for r in watched.records] == [
        replace(r, time="") for r in alone.records
    ]
    assert (watched.analyser.segmenter.centroids() == alone.analyser.segmenter.centroids()).all()


def test_no_frame_before_the_next_look_is_looked_at():
    run, asleep = Looks(), 0
    for frame in filmed(16, [(5, 9)]):
        next_look_s, looks = run.analyser.next_look_s(), len(run.looked_s)
        run.analyser.add(frame)
        assert (len(run.looked_s) > looks) == (frame.offset_s >= next_look_s)
        asleep += frame.offset_s < next_look_s
    assert asleep > 30
    run.arming.trigger("bell")
    assert run.analyser.next_look_s() == -np.inf


@pytest.mark.parametrize("trigger_s", [5.0, 5.1, 5.2])
def test_a_trigger_does_not_wait_for_the_next_look(trigger_s):
    run = Looks()

    def script():
        for frame in filmed(6):
            if frame.offset_s == trigger_s:
                run.arming.trigger("bell")
            yield frame

    assert run(script) == ["trigger", "stopped"]
    assert run.records[0].offset_s == trigger_s
