import doctest

import numpy as np
import pytest
from pytest import approx

from segcore import bayes
from segcore.bayes import Decision, Normal, Tabulated


def triangle(low, high):
    return Tabulated([low, (low + high) / 2, high], [0, 1, 0])


def test_slides_example_1_uniform_densities():
    decision = Decision(Tabulated([0, 2.5], [1, 1]), Tabulated([2, 4], [1, 1]), 1 / 2)
    assert decision.boundaries() == approx([2])
    assert decision.posterior([1, 2.25, 3]) == approx([0, 5 / 9, 1])
    assert decision.error_probability() == approx(0.1)


def test_slides_example_2_normal_densities():
    decision = Decision(Normal(0, 1.5), Normal(4, 1.5), 1 / 4)
    assert decision.boundaries() == approx([2.617969], abs=1e-6)
    assert decision.error_probability() == approx(0.0749571, abs=1e-7)


def test_slides_example_3_triangular_densities():
    decision = Decision(triangle(1, 5), triangle(4, 8), 1 / 4)
    assert decision.boundaries() == approx([4.75])
    assert decision.error_probability() == approx(0.0234375)
    assert decision.error_above(4.75) == approx(0.0234375)
    assert decision.error_above(4.25) > 0.05


def test_the_boundary_printed_in_the_slides_belongs_to_the_swapped_priors():
    assert Decision(triangle(1, 5), triangle(4, 8), 3 / 4).boundaries() == approx([4.25])


def test_a_wider_foreground_wins_on_both_sides():
    decision = Decision(Normal(0, 1), Normal(0, 2))
    edge = (8 * np.log(2) / 3) ** 0.5
    assert decision.boundaries() == approx([-edge, edge])
    assert decision.is_foreground([-1000, 0, 1000]).tolist() == [True, False, True]


def test_classes_that_never_overlap_make_no_errors():
    decision = Decision(triangle(0, 1), triangle(3, 4), 0.9)
    assert decision.boundaries() == approx([3])
    assert decision.error_probability() == approx(0, abs=1e-12)
    assert decision.posterior(2) == 0.9


def test_the_error_predicted_from_samples_is_the_error_made_on_fresh_ones():
    rng = np.random.default_rng(0)
    background = Tabulated.from_histogram(*np.histogram(rng.exponential(1, 200_000), 80))
    decision = Decision(background, Normal.fit(rng.normal(4, 1, 200_000)), 0.3)
    false_alarms = decision.is_foreground(rng.exponential(1, 70_000)).sum()
    misses = (~decision.is_foreground(rng.normal(4, 1, 30_000))).sum()
    assert (false_alarms + misses) / 100_000 == approx(decision.error_probability(), rel=0.05)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Normal(0, 0),
        lambda: Tabulated([0, 1], [1]),
        lambda: Tabulated([1, 0], [1, 1]),
        lambda: Tabulated([0, 1], [2, -1]),
        lambda: Tabulated([0, 1], [0, 0]),
        lambda: Decision(Normal(0, 1), Normal(1, 1), 1.0),
    ],
)
def test_nonsense_is_refused(make):
    with pytest.raises(ValueError):
        make()


def test_the_example_in_the_docstring():
    assert tuple(doctest.testmod(bayes))[:2] == (0, 2)
