import numpy as np
import pytest

from segcore.baselines import (
    GaussianBackground,
    MahalanobisBackground,
    MeanBackground,
    MedianBackground,
)

MODELS = [MeanBackground, MedianBackground, GaussianBackground, MahalanobisBackground]


def frame(luma=100, cb=128, cr=128):
    picture = np.empty((8, 8, 2), np.uint8)
    picture[:, :, 0], picture[:, 0::2, 1], picture[:, 1::2, 1] = luma, cb, cr
    return picture


def trained(model, frames):
    for picture in frames:
        model.apply(picture)
    return model


@pytest.mark.parametrize("model", MODELS)
def test_an_object_is_found_and_in_time_absorbed(model):
    model = trained(model(fps=10, memory_s=5), [frame()] * 60)
    visited = frame()
    visited[2:5, 2:6, 0] = 200
    assert np.array_equal(model.apply(visited), np.where(visited[:, :, 0] == 200, 255, 0))
    assert not trained(model, [visited] * 150).apply(visited).any()


def test_passers_by_drag_the_mean_but_not_the_median():
    frames = [frame(235 if n % 3 == 2 else 100) for n in range(100)]
    assert trained(MeanBackground(fps=1), frames).apply(frame()).all()
    assert not trained(MedianBackground(fps=1), frames).apply(frame()).any()


def test_the_z_value_judges_each_pixel_by_its_own_noise():
    noise = np.random.default_rng(0).normal(0, [1] * 4 + [20] * 4, (300, 8, 8))
    mask = trained(GaussianBackground(), [frame(100 + n) for n in noise]).apply(frame(120))
    assert mask[:, :4].all() and not mask[:, 4:].any()


def test_mahalanobis_knows_which_colours_vary_together():
    swings = np.random.default_rng(0).normal(0, 15, 400)
    model = trained(MahalanobisBackground(), [frame(100 + s, 128 + s, 128 - s) for s in swings])
    assert not model.apply(frame(120, 148, 108)).any()
    assert model.apply(frame(120, 148, 148)).all()


@pytest.mark.parametrize("model", MODELS)
def test_other_layouts_are_refused(model):
    with pytest.raises(ValueError, match="expected uint8"):
        model().apply(np.zeros((8, 8, 3), np.uint8))
