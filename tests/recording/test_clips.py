"""What is in a clip, on both recording paths."""

import logging
import threading
import time

import numpy as np
import pytest
from PIL import Image

from stirwatch.recording.encoder import Encoder
from tests.recording.numbered import number_in, play, unbroken
from tests.recording.rig import PATHS, Rig
from tests.support.waiting import wait_until

both_paths = pytest.mark.parametrize("path", PATHS)
LEFT_HALF = {"window": {"points": [[0, 0.25], [0.5, 0.25], [0.5, 0.75], [0, 0.75]]}}


@both_paths
def test_clip_has_every_frame_from_pre_roll_to_post_roll(tmp_path, path):
    with Rig(tmp_path / "s", path) as rig:
        rig.feed(10.1)
        event = rig.start()
        rig.feed(3)
        rig.leave()
        rig.feed(1)
        rig.end(event)
        rig.feed(5)
        clip = rig.wait_for("clip", event=event)
    played = play(rig.root / clip["path"])
    assert played.starts_on_keyframe and unbroken(played.numbers)
    assert 50 <= played.numbers[0] <= 70 and played.numbers[-1] == 160
    assert np.allclose(np.diff(played.times_s), 0.1, atol=1e-3)
    assert played.duration_s == pytest.approx(len(played.numbers) / 10, abs=0.01)
    assert clip["duration_s"] == pytest.approx(played.duration_s, abs=0.01)
    assert clip["start_s"] == played.numbers[0] / 10
    assert clip["size_bytes"] == (rig.root / clip["path"]).stat().st_size
    assert (clip["frames_dropped"], clip["interrupted"]) == (0, False)


@both_paths
@pytest.mark.parametrize("pause_s", [1, 4, 5.9, 6.1, 9])
def test_an_event_soon_after_another_has_its_own_whole_pre_roll(tmp_path, path, pause_s):
    with Rig(tmp_path / "s", path) as rig:
        rig.feed(5)
        first = rig.start()
        rig.feed(2)
        rig.end(first)
        rig.feed(pause_s)
        began = rig.index - 1
        second = rig.event()
    numbers = play(rig.root / rig.find("clip", event=second)[0]["path"]).numbers
    assert unbroken(numbers) and began - 55 <= numbers[0] <= began - 30
    assert unbroken(play(rig.root / rig.find("clip", event=first)[0]["path"]).numbers)


@both_paths
def test_a_long_event_is_split_with_no_frame_lost_or_repeated(tmp_path, path):
    with Rig(tmp_path / "s", path, noise=30, storage={"max_size": "1MB"}) as rig:
        # Parts are read as they appear, because retention soon takes them.
        parts = []
        rig.bus.subscribe(
            lambda record: record.type == "clip" and parts.append(play(rig.root / record.path))
        )
        rig.feed(1)
        event = rig.start()
        for _ in range(80):
            rig.feed(1)
            rig.settle()
        rig.end(event)
    assert len(parts) > 4 and all(part.starts_on_keyframe for part in parts)
    assert [number for part in parts for number in part.numbers] == list(range(810))
    assert play(rig.root / rig.find("clip")[-1]["path"]).numbers[-1] == 809
    assert sum(file.stat().st_size for file in rig.root.rglob("*") if file.is_file()) <= 10**6


def test_a_slow_encoder_costs_frames_but_not_time_or_memory(tmp_path, monkeypatch):
    """The encoder is let through one frame for every two that arrive."""

    turns, encode = threading.Semaphore(0), Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda *args: turns.acquire() and encode(*args))
    with Rig(tmp_path / "s", "raw") as rig:
        rig.feed(5)
        rig.record_in_background()
        event = rig.start()
        most_waiting = 0
        for _ in range(150):
            rig.feed(0.2)
            turns.release()
            rig.recorder._wake.set()
            wait_until(lambda: not turns._value)
            most_waiting = max(most_waiting, len(rig.recorder._pre_roll._rings[0].packets))
        rig.end(event)
        rig.feed(3.1)
        turns.release(10_000)
        clip = rig.wait_for("clip")
    played = play(rig.root / clip["path"])
    assert most_waiting <= 60
    assert played.numbers[0] <= 19 and played.numbers[-1] >= 379
    assert np.allclose(played.times_s, np.subtract(played.numbers, played.numbers[0]) / 10)
    assert max(np.diff(played.numbers)) <= 4
    spanned = played.numbers[-1] - played.numbers[0] + 1
    assert played.duration_s == pytest.approx(spanned / 10, abs=0.01)
    assert clip["frames_dropped"] == spanned - len(played.numbers) > 100
    assert rig.drops()["clip_frames"] == clip["frames_dropped"]


def test_a_small_buffer_thins_the_pre_roll_and_says_so(tmp_path, caplog):
    with Rig(tmp_path / "s", "raw", fps=30, recording={"buffer": "1MB"}) as rig:
        with caplog.at_level(logging.WARNING):
            rig.feed(10)
        rig.event()
    assert "it will have fewer frames" in caplog.text
    numbers = play(rig.root / rig.find("clip")[0]["path"]).numbers
    assert numbers[0] <= 299 - 90 and max(np.diff(numbers)) <= 8


def test_a_packet_ring_that_is_too_small_says_so(tmp_path, caplog):
    recording = {"buffer": "1MB", "pre_roll": "60s"}
    with Rig(tmp_path / "s", size=(320, 240), noise=60, recording=recording) as rig:
        rig.feed(50)
        rig.event()
    assert caplog.text.count("clips will start later") == 1
    assert unbroken(play(rig.root / rig.find("clip")[0]["path"]).numbers)


def test_nothing_is_encoded_while_nothing_happens(tmp_path, monkeypatch):
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda *args: encoded.append(1) or encode(*args))
    with Rig(tmp_path / "s", "raw") as rig:
        rig.feed(20)
        assert not encoded
        rig.event()
        rig.feed(20)
    assert len(encoded) == len(play(rig.root / rig.find("clip")[0]["path"]).numbers)


@both_paths
def test_losing_the_camera_finishes_the_clip(tmp_path, path):
    with Rig(tmp_path / "s", path) as rig:
        rig.feed(4)
        event = rig.start()
        rig.feed(2)
        rig.end(event)
        rig.lose_camera()
        assert play(rig.root / rig.wait_for("clip")["path"]).numbers[-1] == 59


@both_paths
def test_privacy_zones_are_blank_in_clips_snapshots_and_masks(tmp_path, path):
    with Rig(tmp_path / "s", path, privacy=LEFT_HALF) as rig:
        rig.feed(4)
        rig.event()
    luma = play(rig.root / rig.find("clip")[0]["path"]).last_luma
    assert luma[36:92, :76].max() <= 20 and luma[36:92, 84:].min() >= 110
    assert len(rig.find("snapshot")) == 2
    for snapshot in rig.find("snapshot"):
        picture = np.asarray(Image.open(rig.root / snapshot["path"]))
        mask = np.asarray(Image.open(rig.root / snapshot["mask"]))
        assert picture[36:92, :76].max() <= 6 and picture[36:92, 84:, 1].min() >= 100
        assert not mask[32:96, :80].any() and mask[:, 80:].all()


@pytest.mark.parametrize("overlay", [True, False])
def test_overlay_is_drawn_on_what_we_encode(tmp_path, overlay):
    with Rig(tmp_path / "s", "raw", recording={"overlay": overlay}) as rig:
        rig.feed(1)
        rig.event()
    corner = play(rig.root / rig.find("clip")[0]["path"]).last_luma[-12:, -100:]
    assert (corner.std() > 30) == overlay


def test_the_last_peak_is_the_one_stored(tmp_path):
    with Rig(tmp_path / "s") as rig:
        rig.feed(1)
        event = rig.start()
        for _ in range(3):
            rig.feed(1)
            rig.highlight("peak", event)
        rig.feed(1)
        rig.end(event)
    shown = {
        record["moment"]: (
            number_in(np.asarray(Image.open(rig.root / record["path"]).convert("L"))),
            record["offset_s"],
        )
        for record in rig.find("snapshot")
    }
    assert shown == {"start": (9, 0.9), "peak": (39, 3.9)}


@both_paths
def test_a_jumping_clock_overwrites_and_deletes_nothing(tmp_path, path):
    with Rig(tmp_path / "s", path, storage={"max_age": "1h"}) as rig:
        rig.feed(4)
        now_s = time.time()
        for at_start_s, meanwhile_s in ((60, now_s), (now_s, now_s - 3600), (now_s, now_s)):
            rig.wall_clock = lambda at_start_s=at_start_s: at_start_s
            event = rig.start()
            rig.feed(1)
            rig.wall_clock = lambda meanwhile_s=meanwhile_s: meanwhile_s
            rig.feed(1)
            rig.end(event)
            rig.feed(4)
    with Rig(rig.root, path, storage={"max_age": "1h"}) as again:
        again.settle()
        events = again.store.events()
    assert [event.time[:4] < "1971" for event in events] == [False, False, True]
    clips = [play(rig.root / event.clips[0]) for event in events]
    assert all(unbroken(clip.numbers) and 8 <= clip.duration_s <= 10.2 for clip in clips)
    assert len({clip.numbers[-1] for clip in clips}) == 3


def test_recording_can_be_switched_off(tmp_path):
    with Rig(tmp_path / "s", recording={"enabled": False}) as rig:
        rig.feed(1)
        rig.event(wait=False)
    assert {record["type"] for record in rig.records} == {"motion_start", "motion_end", "snapshot"}
