"""Snapshots are made off the analysis thread, with bounded memory."""

import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from stirwatch.model.observation import Analysis, Highlight, Observation, Reason, Sighting
from stirwatch.model.records import MotionEnd, MotionStart, MotionUpdate
from stirwatch.model.video import Frame, Picture
from stirwatch.recording.snapshots import MAX_WAITING, Snapshots
from tests.support.parts import Parts
from tests.support.waiting import wait_until

GREY = np.full((48, 64), 128, np.uint8)
PICTURE = Picture("i420", (GREY, GREY[::2, ::2], GREY[::2, ::2]))


@pytest.fixture
def rig():
    rig = Parts()
    rig.saved = []
    save = lambda draft, *_: rig.saved.append(draft)  # noqa: E731
    rig.snapshots = Snapshots(rig.settings, save, rig.clock, rig.stats)
    yield rig
    rig.snapshots.close()


def look(offset_s, *zones, full=lambda: PICTURE):
    movers = [Sighting(1, (0, 0, 1, 1), (0, 0), 1, (each,), Reason.MOTION, 0, ()) for each in zones]
    seen = Observation(offset_s, SimpleNamespace(mask=GREY), tuple(movers), (), Reason.MOTION, 1)
    return Analysis(Frame(offset_s, full, None), PICTURE, seen, 1, None)


def test_a_zone_gets_a_picture_each_time_that_motion_enters_it(rig):
    snapshots = rig.snapshots
    snapshots.on_record(MotionStart(event=1, zones=("street",)))
    snapshots.on_highlight(Highlight("start", 1, look(0, "street")))
    for offset_s, active in enumerate([("street", "porch"), ("street",), ("street", "porch")], 1):
        snapshots.on_record(MotionUpdate(event=1, zones=("street", "porch"), active=active))
        snapshots.on_analysis(look(offset_s, *active))
        snapshots.on_analysis(look(offset_s + 0.5, *active))
    snapshots.on_record(MotionEnd(event=1))
    snapshots.wait()
    assert [(each.moment, each.offset_s, each.zones) for each in rig.saved] == [
        ("start", 0, ("street",)),
        ("zone", 1, ("street", "porch")),
        ("zone", 3, ("street", "porch")),
        ("peak", 0, ("street",)),
    ]


def test_a_slow_decoder_holds_nobody_up_and_the_peak_outlasts_a_flood(rig):
    may_decode = threading.Event()

    def slowly():
        assert threading.current_thread() is not threading.main_thread()
        return may_decode.wait() and PICTURE

    rig.snapshots.on_highlight(Highlight("start", 1, look(0, full=slowly)))
    for offset_s in range(100):
        rig.snapshots.on_highlight(Highlight("object", 1, look(offset_s)))
    rig.snapshots.on_record(MotionEnd(event=1))
    may_decode.set()
    rig.snapshots.wait()
    assert len(rig.saved) + rig.drops()["snapshots"] == 102 and len(rig.saved) <= MAX_WAITING + 2
    assert (rig.saved[0].moment, rig.saved[-1].moment) == ("start", "peak")


def test_a_picture_that_fails_costs_only_itself_and_no_frame_is_kept(rig):
    def full():
        return PICTURE

    frame = weakref.ref(full)
    rig.snapshots.on_highlight(Highlight("object", 1, look(0, full=lambda: 1 / 0)))
    rig.snapshots.on_highlight(Highlight("object", 1, look(1, full=full)))
    del full
    wait_until(lambda: frame() is None)
    assert [each.offset_s for each in rig.saved] == [1] and rig.drops() == {"snapshots": 1}
