"""Which time is stored: pauses, doubt, continuous video, and never disarmed time."""

import numpy as np
import pytest
from PIL import Image

from stirwatch.model.spans import Span
from stirwatch.model.video import Picture, Stream
from stirwatch.recording.encoder import Encoder
from stirwatch.recording.recorder import Recorder
from stirwatch.storage.clip_folder import ClipFolder
from tests.recording.numbered import number, number_in, play, unbroken
from tests.recording.rig import PATHS, Rig
from tests.support.parts import Parts

both_paths = pytest.mark.parametrize("path", PATHS)
HIDDEN = {"window": {"points": [[0, 0.25], [0.5, 0.25], [0.5, 0.75], [0, 0.75]]}}


def numbers_in(rig, type="clip"):
    return [play(rig.root / record["path"]).numbers for record in rig.find(type)]


@both_paths
@pytest.mark.parametrize("comes_back", [False, True])
def test_a_clip_ends_after_the_view_was_last_occupied_but_spans_a_pause(tmp_path, path, comes_back):
    with Rig(tmp_path / "s", path, recording={"pre_roll": "0s", "post_roll": "0s"}) as rig:
        rig.feed(2.1)
        event = rig.start()
        rig.feed(11)
        rig.leave()
        rig.feed(50)
        if comes_back:
            rig.come_back()
            rig.feed(2)
            rig.leave()
        rig.feed(60)
        rig.end(event)
        rig.feed(1)
    (numbers,) = numbers_in(rig)
    assert unbroken(numbers) and numbers[0] <= 20 and numbers[-1] == (650 if comes_back else 130)


@both_paths
def test_doubt_leaves_nothing_or_activity_or_the_beginning_of_one_clip(tmp_path, path):
    with Rig(tmp_path / "s", path, recording={"pre_roll": "1s", "post_roll": "1s"}) as rig:
        rig.feed(10.1)
        rig.doubt()
        rig.feed(10)
        rig.close_span()
        rig.feed(10)
        rig.activity(10)
        rig.feed(8.5)
        rig.doubt()
        rig.feed(15)
        rig.event(2)
    (activity,), (clip,) = numbers_in(rig, "activity"), numbers_in(rig)
    assert unbroken(activity) and 270 <= activity[0] <= 290 and activity[-1] == 410
    assert unbroken(clip) and 470 <= clip[0] <= 490 and clip[-1] == 680
    snapshot = Image.open(rig.root / rig.find("activity")[0]["snapshot"]).convert("L")
    assert number_in(np.asarray(snapshot)) == 400
    assert len(list(rig.root.rglob("*.mp4"))) == 2


@both_paths
def test_continuous_video_has_every_frame_once_beside_an_event(tmp_path, path, monkeypatch):
    monkeypatch.setattr("stirwatch.recording.recorder.SEGMENT_S", 5)
    with Rig(tmp_path / "s", path, recording={"continuous": True}) as rig:
        rig.feed(12)
        rig.event(2)
        rig.feed(12.5)
    segments = numbers_in(rig, "segment")
    assert len(segments) == 5 and [n for each in segments for n in each] == list(range(300))
    assert [record["offset_s"] for record in rig.find("segment")] == [0, 6, 12, 18, 24]
    assert len(numbers_in(rig)) == 1


@both_paths
@pytest.mark.parametrize("type", ["clip", "segment"])
@pytest.mark.parametrize(("armed", "disarmed"), [(143, 183), (183, 223), (200, 240)])
def test_all_of_the_armed_time_is_stored_and_nothing_else(
    tmp_path, monkeypatch, path, type, armed, disarmed
):
    monkeypatch.setattr("stirwatch.recording.encoder.KEYFRAME_EVERY_S", 10)
    with Rig(tmp_path / "s", path, recording={"continuous": type == "segment"}) as rig:
        rig.arming.set(False, "test")
        rig.feed(armed / 10)
        rig.clock.advance(rig.now_s + 0.05)
        rig.arming.set(True, "test")
        rig.feed(0.1)
        event = rig.start()
        rig.feed((disarmed - armed - 1) / 10)
        rig.clock.advance(rig.now_s + 0.05)
        rig.arming.set(False, "test")
        rig.end(event)
        rig.feed(6)
        rig.wait_for(type)
    assert [n for each in numbers_in(rig, type) for n in each] == list(range(armed, disarmed))


def test_a_privacy_zone_takes_effect_in_the_middle_of_a_clip_with_no_frame_lost(tmp_path):
    with Rig(tmp_path / "s") as rig:
        rig.feed(0.5)
        event = rig.start()
        rig.feed(2.6)
        rig.reconfigure(privacy=HIDDEN)
        rig.feed(3)
        rig.reconfigure()
        rig.feed(3)
        rig.end(event)
    played = [play(rig.root / record["path"]) for record in rig.find("clip")]
    assert [n for each in played for n in each.numbers] == list(range(91))
    assert [each.last_luma[60, 40] < 30 for each in played] == [False, True, False]
    assert played[1].numbers[0] <= 31


def test_what_has_to_be_encoded_is_encoded_only_where_it_is_stored(tmp_path, monkeypatch):
    with Rig(tmp_path / "s", privacy=HIDDEN, recording={"post_roll": "0s"}) as rig:
        encoded, encode = [], Encoder.encode
        monkeypatch.setattr(
            Encoder,
            "encode",
            lambda own, s: (
                encode(own, s) if own is rig._camera else encoded.append(s) or encode(own, s)
            ),
        )
        rig.feed(20)
        event = rig.start()
        rig.feed(2)
        rig.leave()
        rig.feed(20)
        rig.end(event)
    assert len(encoded) == len(numbers_in(rig)[0]) <= 53


@pytest.mark.parametrize("missing", [range(30, 62), range(0, 47), range(30, 36)])
def test_the_sub_stream_fills_what_the_main_one_lacks_however_late_it_is_cut(tmp_path, missing):
    parts, records = Parts("recording: {pre_roll: 0s, post_roll: 0s}"), []
    store = ClipFolder(tmp_path, records.append, str)
    recorder = Recorder(parts.settings, store, parts.clock, parts.arming, parts.stats)
    sub, main = Encoder(Stream("raw", 64, 64, is_sub=True), 10, 25), None
    for index in range(120):
        if index in missing:
            main = recorder.end_stream(is_sub=False)
        else:
            main = main or Encoder(Stream("raw", 128, 128), 10, 25)
        for encoder in filter(None, [main, sub]):
            encoder.load(Picture("grey", (number(np.zeros_like(encoder.canvas.planes[0]), index),)))
            recorder.add(encoder.encode(index / 10))
    recorder.keep(Span(1, 0, 10, owner=1, is_open=False))
    recorder.work()
    played = [play(record.path) for record in records]
    large = [n for each in played if each.last_luma.shape[0] == 128 for n in each.numbers]
    assert large == [n for n in range(101) if n not in missing]
    assert {n for each in played for n in each.numbers} == set(range(101))
