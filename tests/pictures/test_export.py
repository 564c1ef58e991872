import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from stirwatch.model.polygons import rasterise
from stirwatch.model.video import Picture
from stirwatch.pictures.annotation import GREEN, RED, draw_box, tint_mask
from stirwatch.pictures.export import Exporter


def flat(layout, y, u, v, width=64, height=48):
    """Read-only, and with padded rows."""

    def plane(rows, columns, *values):
        padded = np.empty((rows, columns + 6, len(values)), np.uint8)
        padded[:] = values
        padded.flags.writeable = False
        return padded[:, :columns]

    if layout == "grey":
        return Picture(layout, (plane(height, width, y)[..., 0],))
    if layout == "i420":
        chroma = (plane(height // 2, width // 2, value)[..., 0] for value in (u, v))
        return Picture(layout, (plane(height, width, y)[..., 0], *chroma))
    pair = (y, u, y, v) if layout == "yuyv" else (u, y, v, y)
    return Picture(layout, (plane(height, width // 2, *pair).reshape(height, width, 2),))


def opened(data):
    return np.asarray(Image.open(io.BytesIO(data)))


@pytest.mark.parametrize("layout", ["yuyv", "uyvy", "i420"])
@pytest.mark.parametrize(
    ("yuv", "rgb"),
    [(RED, (255, 0, 0)), ((16, 128, 128), (0, 0, 0)), ((235, 128, 128), (255, 255, 255))],
)
def test_jpeg_has_true_colours(layout, yuv, rgb):
    picture = opened(Exporter().jpeg(flat(layout, *yuv)))
    assert picture.shape == (48, 64, 3) and np.abs(picture - np.array(rgb)).max() <= 3


def test_grey_stays_grey():
    assert np.abs(opened(Exporter().jpeg(flat("grey", 126, 0, 0))) - 128.0).max() <= 1


fractions = st.floats(0, 1)


@given(
    st.lists(st.tuples(fractions, fractions), min_size=3, max_size=6).map(tuple),
    st.integers(1, 20),
    st.integers(1, 20).map(lambda half: 2 * half),
)
def test_nothing_inside_a_privacy_zone_gets_out(points, half_width, height):
    width, exporter = 2 * half_width, Exporter((points,))
    inside = rasterise(points, width, height)
    luma, blue, red = exporter.picture(flat("yuyv", *RED, width, height)).planes
    assert (luma[inside] == 16).all()
    for chroma in (blue, red):
        assert (chroma.repeat(2, 0).repeat(2, 1)[inside] == 128).all()
    mask = opened(exporter.png(np.full((height, width), 255, np.uint8)))
    assert not mask[inside].any() and (mask == 0).sum() <= 4 * inside.sum()


@pytest.mark.parametrize("camera", ["Hof\nlinks", "Двор 前门 🚪", "{%s}" + "x" * 60])
@pytest.mark.parametrize("size", [(640, 480), (16, 8)])
def test_any_name_is_captioned_in_the_bottom_corner(camera, size):
    exporter = Exporter(camera=camera)
    luma = exporter.picture(flat("i420", 120, 90, 90, *size), exporter.caption(0)).planes[0]
    assert luma[-1, -1] == 16 and luma.max() > 150 and (luma[:-24] == 120).all()


def test_annotations_land_where_the_motion_is():
    picture, mask = Exporter().picture(flat("i420", 120, 128, 128)), np.zeros((12, 16), np.uint8)
    mask[:6, :8] = 255
    tint_mask(picture, mask)
    draw_box(picture, (0.5, 0.5, 0.5, 0.5))
    luma, _, red = picture.planes
    assert (red[:12, :16] == RED[2]).all() and (red[:12, 16:] == 128).all()
    assert luma[24, 32] == luma[-1, -1] == GREEN[0] and luma[36, 48] == luma[0, 0] == 120
