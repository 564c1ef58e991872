"""What is cut from a blob, and what must never be."""

import numpy as np
import pytest

from tests.segcore.camera import BOX, HEIGHT, SCENE, TRUTH, WIDTH, Camera
from tests.segcore.pictures import box_mask, overlap, relit, with_box

PLAIN = np.full_like(SCENE, (130, 128))


def shaded(frame, box):
    return relit(frame, np.where(box_mask(frame.shape, box), 0.45, 1))


def test_a_hard_shadow_is_cut_off_its_object():
    result = Camera().show(with_box(shaded(SCENE, (104, 76, 70, 12)), BOX))
    assert overlap(result.mask, TRUTH) > 0.85
    assert [blob.area for blob in result.blobs] == [np.count_nonzero(result.mask)]


def test_two_objects_that_a_shadow_joins_are_two_blobs():
    frame = with_box(with_box(shaded(SCENE, (44, 76, 36, 12)), BOX), (20, 40, 24, 48))
    assert len(Camera().show(frame).blobs) == 2


@pytest.mark.parametrize("box", [BOX, (60, 70, 40, 16), (40, 20, 120, 90)], ids=str)
def test_something_as_plain_and_dark_as_a_shadow_stays_whole(box):
    x, y, _, _ = box
    frame = with_box(shaded(PLAIN, box), (x, y, 4, 4))  # an eye, or a face
    assert overlap(Camera(PLAIN).show(frame).mask, box_mask(PLAIN.shape, box)) > 0.85


def test_a_ghost_goes_while_it_still_touches_whoever_left_it():
    camera = Camera(with_box(PLAIN, (40, 30, 60, 70)))
    for left in range(42, 82, 2):
        result = camera.show(with_box(PLAIN, (left, 30, 60, 70), luma=200 + 25 * (left % 4)))
    assert not result.mask[:, :60].any() and result.mask[35:95, 104:136].all()


def test_a_plain_coat_close_to_the_lens_is_no_ghost():
    camera = Camera()
    for reach in [*range(20, 160, 20), *[150, 154] * 10]:
        coat = 0, 0, reach, HEIGHT
        result = camera.show(with_box(SCENE, coat, luma=40))
    assert result.mask.mean() > 0.75 * 255 and result.mask.shape == (HEIGHT, WIDTH)


def test_a_picture_sent_twice_does_not_make_a_walker_a_ghost():
    # In front of a doorway of just their width, their outline is fainter than the background's.
    doorway = with_box(PLAIN, BOX, luma=20, chroma=128)
    walker = with_box(with_box(PLAIN, BOX, luma=150, chroma=128), (86, 48, 12, 32))
    camera = Camera(doorway)
    assert camera.show(walker, 2).blobs
    assert not camera.show(walker).blobs  # a third time, it is taken for one
