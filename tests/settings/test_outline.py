import itertools
import math
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from stirwatch.model.errors import ConfigError
from stirwatch.model.polygons import rasterise
from stirwatch.settings.loader import parse_settings

SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
READING_ORDER = [[0.2, 0.1], [0.8, 0.1], [0.2, 0.6], [0.8, 0.6]]


def load(points, place="privacy: {a: {points: %s}}"):
    return parse_settings(place % points)


def is_accepted(points):
    try:
        return bool(load(points))
    except ConfigError:
        return False


@pytest.mark.parametrize(
    "place",
    [
        "privacy: {a: {points: %s}}",
        "detection: {zones: {a: {points: %s}}}",
        "detection: {ignore: {a: {points: %s}}}",
    ],
)
def test_corners_in_reading_order_are_refused_with_an_order_that_covers_them(place):
    with pytest.raises(ConfigError, match=r"a\.points: its edges cross") as caught:
        load(READING_ORDER, place)
    cure = yaml.safe_load(re.search(r"as in (.*)", str(caught.value))[1])
    covered = rasterise(load(cure).privacy["a"].points, 100, 100)
    assert covered[10:60, 20:80].all()
    assert covered.sum() == 50 * 60


def test_only_the_eight_orders_that_go_round_a_rectangle_are_accepted():
    accepted = [order for order in itertools.permutations(SQUARE) if is_accepted(list(order))]
    assert len(accepted) == 8
    assert all(rasterise(order, 10, 10).all() for order in accepted)


@pytest.mark.parametrize(
    "points",
    [
        [[0, 0], [1, 0], [0.5, 0.5], [0, 1], [1, 1]],
        [[0, 0], [1, 0], [0.5, 0.5], [0, 1], [1, 1], [0.5, 0.5]],
        SQUARE + SQUARE,
        [[0.5, 0], [0.8, 1], [0, 0.4], [1, 0.4], [0.2, 1]],
    ],
    ids=["through a corner", "at a corner", "twice round", "star"],
)
def test_other_crossings_are_refused(points):
    with pytest.raises(ConfigError, match="edges cross"):
        load(points)


@pytest.mark.parametrize(
    "points",
    [
        [*SQUARE, SQUARE[0]],
        [[0, 0], [0.5, 0], [0.5, 0], [1, 0], [1, 1]],
        [[0, 0], [1, 0], [0.5, 0.5], [1, 1], [0, 1], [0.5, 0.5]],
        [*SQUARE, [0, 0], [0.3, 0.3], [0.3, 0.7], [0.7, 0.7], [0.7, 0.3], [0.3, 0.3]],
    ],
    ids=["closed", "a corner twice", "touching", "with a hole"],
)
def test_edges_may_touch(points):
    assert is_accepted(points)


@given(st.lists(st.lists(st.integers(0, 4), min_size=2, max_size=2), min_size=3, max_size=6))
def test_an_accepted_area_covers_as_much_as_its_corners_enclose(corners):
    points = [[x / 4, y / 4] for x, y in corners]
    if is_accepted(points):
        edges = itertools.pairwise([*points, points[0]])
        enclosed = abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in edges)) / 2
        assert math.isclose(rasterise(points, 401, 397).mean(), enclosed, abs_tol=0.005)
