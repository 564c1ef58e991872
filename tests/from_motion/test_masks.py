import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from stirwatch.cli.from_motion.masks import polygons
from stirwatch.model.polygons import rasterise
from stirwatch.settings.detection import MAX_AREAS, MAX_CORNERS, AreaSettings


def covered(mask, must_cover):
    outlines = polygons(mask, must_cover=must_cover)
    assert len(outlines) <= MAX_AREAS
    ground = np.zeros_like(mask)
    for corners in outlines:
        assert len(corners) <= MAX_CORNERS
        ground |= rasterise(AreaSettings(corners).points, *mask.shape[::-1])
    return ground


def drawn(shape):
    image = Image.new("1", (640, 480))
    shape(ImageDraw.Draw(image))
    return np.array(image)


@pytest.mark.parametrize("must_cover", [True, False])
@pytest.mark.parametrize(
    ("shape", "most_wrong"),
    [
        (lambda pen: None, 0),
        (lambda pen: pen.rectangle((0, 0, 640, 480), 1), 0),
        (lambda pen: pen.rectangle((0, 0, 639, 479), outline=1, width=90), 0),
        (lambda pen: pen.polygon([(0, 0), (639, 0), (639, 60), (0, 300)], 1), 0.002),
        (lambda pen: pen.ellipse((30, 20, 600, 450), 1), 0.02),
        (lambda pen: pen.line([(20, 20), (300, 440), (600, 30)], 1, 60, "curve"), 0.005),
    ],
    ids=["none", "all", "a frame", "a slope", "an oval", "a brush stroke"],
)
def test_shapes_come_out_as_drawn(shape, most_wrong, must_cover):
    mask = drawn(shape)
    assert (covered(mask, must_cover) != mask).mean() <= most_wrong


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.floats(0, 1), st.integers(1, 40), st.integers(1, 30))
def test_no_private_pixel_is_ever_left_out(seed, share, columns, rows):
    cells = np.random.default_rng(seed).random((rows, columns)) < share
    mask = cells.repeat(3, 0).repeat(7, 1)
    assert covered(mask, must_cover=True)[mask].all()


def test_specks_do_not_grow_into_an_ignored_picture():
    specks = np.random.default_rng(0).random((120, 160)) < 0.05
    assert covered(specks, must_cover=False).mean() < 0.05
