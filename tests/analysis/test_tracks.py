import math

import numpy as np
import pytest

from stirwatch.analysis.track import MAX_PATH_POINTS
from stirwatch.analysis.tracker import MAX_BLOBS
from stirwatch.model.observation import Reason
from stirwatch.settings.detection import EventSettings
from tests.analysis.blobs import BRIGHT, SOLID, SWAYING, first_motion_s, observe, walker

rates = pytest.mark.parametrize("fps", [2, 5, 10, 30])

MOVERS = {
    "walker": walker,
    "distant": lambda t: [(50 + 12 * t, 100, 5, 15)],
    "slow": lambda t: [(50 + 12 * t, 100, 20, 60)],
    "head-on": lambda t: [(160 - 90 / (8 - t), 120 - 240 / (8 - t), 180 / (8 - t), 480 / (8 - t))],
    "close": lambda t: [(0, 0, 256 + 3 * math.sin(5 * t), 240)],
    "car": lambda t: [(-40 + 100 * t, 100, 40, 16)],
    "in pieces": lambda t: [(50 * t, 100, 20, 25), (50 * t, 128, 20, 32)],
}
NUISANCES = {
    "flicker": (lambda t: [(100, 100, 20, 20)] * (int(2 * t) % 2), BRIGHT),
    "a piece that comes and goes": (
        lambda t: [(100, 100, 30 + 25 * (int(2 * t) % 2), 30)],
        SWAYING,
    ),
    "branch": (lambda t: [(100 + 6 * math.sin(4 * t), 50, 20, 20)], SWAYING),
    "insect": (lambda t: [(600 * (t % 2), 100, 40, 12)] * (t % 2 < 0.48), BRIGHT),
    "clock": (
        lambda t: [(100 - 10 * (int(t) % 10 == 9), 5, 9 + 10 * (int(t) % 10 == 9), 12)],
        lambda t: SWAYING | {"moving": 0.5 * (t % 1 < 0.01)},
    ),
}


def rain(seed):
    rng = np.random.default_rng(seed)
    return lambda _: rng.uniform((0, 0, 2, 8), (320, 240, 5, 24), (200, 4))


@rates
@pytest.mark.parametrize("name", MOVERS)
def test_a_coherent_mover_is_motion_within_two_seconds(name, fps):
    assert 0.15 <= first_motion_s(observe(MOVERS[name], 3, fps)) <= 2


@rates
@pytest.mark.parametrize("name", NUISANCES)
def test_what_goes_nowhere_is_not(name, fps):
    boxes_at, looks = NUISANCES[name]
    observations = observe(boxes_at, 30, fps, looks)
    assert any(observation.sightings for observation in observations)
    assert first_motion_s(observations) is None


@rates
def test_rain_is_not_motion_and_hides_no_walker(fps):
    assert first_motion_s(observe(rain(fps), 150 / fps, fps)) is None
    streaks = rain(fps)
    wet = observe(lambda t: [*streaks(t), *walker(t - 2)], 4.5, fps)
    assert 2 < first_motion_s(wet) <= 4
    assert max(len(observation.sightings) for observation in wet) <= MAX_BLOBS


@rates
def test_rain_does_not_inherit_the_track_of_somebody_who_has_left(fps):
    streaks = rain(fps)
    observations = observe(lambda t: [*streaks(t), *walker(2 * t - 2)], 9, fps)
    assert 3.5 < max(o.offset_s for o in observations if o.reason is Reason.MOTION) < 6


def test_confirm_is_the_least_time_whatever_the_evidence():
    assert first_motion_s(observe(walker, 5, events=EventSettings(confirm_s=3))) >= 3


@pytest.mark.parametrize("fps", [1, 2, 10])
def test_movers_that_were_lost_say_nothing_about_the_place(fps):
    def cars(t):
        return [(800 * (t % 1.3) - 60, 110, 80, 30)] * (t < 40)

    def scores(boxes_at):
        observations = observe(boxes_at, 58, fps)[55 * fps :]
        return [each.score for seen in observations for each in seen.sightings]

    alone = scores(lambda t: walker(t - 55))
    assert alone and scores(lambda t: [*cars(t), *walker(t - 55)]) == alone


def test_what_has_often_stirred_in_a_place_scores_less_there_but_a_larger_thing_does_not():
    def last_score(then, after_leaves):
        def boxes_at(t):
            leaves = [(150, 100, 12, 12)] * (after_leaves and t % 2 < 0.5)
            return leaves if t < 19 else [then] * (t >= 20)

        return observe(boxes_at, 21, looks=SWAYING)[-1].sightings[0].score

    leaf, person = (150, 100, 12, 12), (140, 70, 30, 80)
    assert last_score(leaf, True) < last_score(leaf, False) - 1
    assert last_score(person, True) == last_score(person, False)


def test_a_visitor_who_vanishes_in_mid_picture_is_awaited_and_one_who_leaves_is_not():
    vanishes = observe(lambda t: walker(t) * (t < 3), 15)
    assert vanishes[100].hidden and not vanishes[-1].hidden
    assert not any(each.hidden for each in observe(walker, 10))


def test_a_faint_scrap_asks_for_sensitivity_and_a_bold_one_is_too_small():
    def reason(contrast):
        looks = SWAYING | {"contrast": contrast}
        return observe(lambda t: [(100, 100, 4, 6)], 2, looks=looks)[-1].reason

    assert (reason(12), reason(60)) == (Reason.FAINT, Reason.TOO_SMALL)


def test_a_fading_ghost_is_not_motion():
    shrinking = observe(
        lambda t: [(100 + 6 * t, 100 + 6 * t, 80 - 12 * t, 80 - 12 * t)],
        6,
        looks=SOLID | {"moving": 0},
    )
    assert first_motion_s(shrinking) is None


def test_a_mover_that_stops_is_no_longer_motion():
    observations = observe(lambda t: walker(min(t, 3)), 6, looks=SOLID | {"moving": 0.02})
    assert first_motion_s(observations) < 2
    assert observations[-1].reason is Reason.STOPPED


def test_two_who_pass_each_other_keep_their_tracks():
    observations = observe(lambda t: [(50 * t, 40, 20, 60), (300 - 50 * t, 105, 20, 60)], 6)
    rows = {(s.track, round(s.centre[1], 2)) for o in observations for s in o.sightings}
    assert len(rows) == 2


def test_a_long_path_is_thinned_but_keeps_its_ends():
    def circling(t):
        return [(160 + 100 * math.cos(t / 2), 120 + 80 * math.sin(t / 2), 20, 20)]

    path = observe(circling, 120)[-1].sightings[0].path
    assert len(path) == MAX_PATH_POINTS
    assert path[0][0] == 0 and path[-1][0] > 119
    assert np.diff([point[0] for point in path]).max() < 3 * 120 / MAX_PATH_POINTS
