import numpy as np
import pytest

from stirwatch.analysis.pace import Pacer
from stirwatch.camera.backlog import Backlog
from stirwatch.model.video import Packet, Stream
from tests.support.parts import Parts


@pytest.mark.parametrize("fps", [2, 9.9, 10, 12, 15, 25, 29.97, 60])
def test_about_ten_frames_a_second_are_picked_despite_jitter(fps):
    offsets_s = np.arange(0, 100, 1 / fps)
    offsets_s += np.random.default_rng(0).uniform(-0.004, 0.004, len(offsets_s))
    assert sum(map(Pacer(10).is_due, offsets_s)) == pytest.approx(100 * min(fps, 10), abs=2)


def test_a_pause_is_not_made_up_for():
    offsets_s = [0, *np.arange(60, 61, 0.02)]
    assert sum(map(Pacer(10).is_due, offsets_s)) <= 12


@pytest.mark.parametrize(("batch", "is_behind"), [(5, False), (30, True)])
def test_falling_behind_is_reported_and_so_is_recovery(batch, is_behind):
    parts, records = Parts(), []
    parts.bus.subscribe(records.append)
    backlog = Backlog(parts.problems, parts.stats)
    for number in range(400):
        backlog.put(Packet(Stream("h264", 2, 2), number, number / 10, number % 20 == 0, b""))
        if number % (batch if number < 200 else 5) == 0:
            backlog.take(0)
    assert [record.ok for record in records] == ([False, True] if is_behind else [])
    assert not parts.drops()


def test_a_backlog_is_bounded_and_always_begins_on_a_keyframe():
    parts = Parts()
    backlog = Backlog(parts.problems, parts.stats)
    for number in range(395):
        backlog.put(Packet(Stream("h264", 2, 2), number, number / 10, number % 20 == 0, b""))
    taken = backlog.take(0)
    assert taken[0].keyframe and [each.number for each in taken] == list(range(360, 395))
    assert parts.drops() == {"camera_frames": 360}
