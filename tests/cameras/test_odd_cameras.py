"""Cameras with odd clocks and bad networks, through the whole daemon, give ordinary clips."""

import random
import time

import numpy as np
import pytest

from tests.cameras.network_camera import NetworkCamera
from tests.recording.films import IGNORE_THE_CODE
from tests.recording.numbered import play, unbroken
from tests.support.waiting import wait_until

FPS = 15
CORNER = {"privacy": {"corner": {"points": [[0.9, 0.9], [1, 0.9], [1, 1]]}}}
B_FRAMES = "bframes=2:b-adapt=0"
# name: the scheme, the camera's habits, and more settings
CAMERAS = {
    "an hour on": ("rtsp", {"x264": B_FRAMES, "clock": lambda s: s + 3600 * (s > 5)}, {}),
    "an hour back": ("rtsp", {"x264": B_FRAMES, "clock": lambda s: s + 3600 * (s < 5)}, {}),
    "stopped": ("rtsp", {"clock": lambda s: min(s, 1)}, {}),
    "slow": ("rtsp", {"clock": lambda s: 0.4 * s}, {}),
    "no rate, and jitter": (
        "rtsp",
        {"x264": "force-cfr=0", "clock": lambda s: s + random.Random(s).uniform(0, 0.008)},
        CORNER,
    ),
}


@pytest.fixture
def film(start_daemon):
    """A walker's clip, from a numbered camera. `meanwhile` is called during the event."""
    cameras = []

    def run(
        scheme, habits, config, meanwhile=lambda camera, daemon: None, at_start=lambda camera: None
    ):
        cameras.append(camera := NetworkCamera(scheme, fps=FPS, is_numbered=True, **habits))
        config = {
            "source": {"url": camera.url()},
            "detection": IGNORE_THE_CODE,
            "events": {"quiet_gap": "1s", "linger": "1s"},
            "recording": {"pre_roll": "2s", "post_roll": "1s"},
            **config,
        }
        daemon = start_daemon(config)
        at_start(camera)
        daemon.wait_until_watching()
        wait_until(lambda: camera.sent > 4 * FPS)
        camera.scene = "walker"
        event = daemon.wait_for("motion_start")["event"]
        meanwhile(camera, daemon)
        camera.scene, left = "yard", camera.sent
        clip = daemon.wait_for("clip", event=event)
        assert not [each for each in daemon.find("health") if each["problem"] == "camera_lost"]
        played = play(daemon.storage / clip["path"])
        assert played.numbers[-1] >= left and clip["duration_s"] == pytest.approx(
            len(played.numbers) / FPS, abs=1
        )
        return clip, played

    yield run
    for camera in cameras:
        camera.stop()


def stall(camera, for_s=2):
    camera.stalled = True
    time.sleep(for_s)
    camera.stalled = False


@pytest.mark.parametrize(("scheme", "habits", "config"), CAMERAS.values(), ids=CAMERAS)
def test_a_clip_is_whole_and_in_real_time(film, scheme, habits, config):
    clip, played = film(scheme, habits, config, lambda *_: time.sleep(1))
    assert unbroken(played.numbers) and clip["duration_s"] < 15
    assert np.median(np.diff(played.times_s)) == pytest.approx(1 / FPS, abs=0.015)


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_stall_of_the_network_loses_nothing_even_where_clips_are_encoded(film, scheme):
    def meanwhile(camera, _):
        stall(camera)
        time.sleep(1)

    def at_start(camera):
        wait_until(lambda: camera.sent > 3)
        stall(camera)

    clip, played = film(scheme, {}, CORNER, meanwhile, at_start)
    assert unbroken(played.numbers) and clip["frames_dropped"] == 0


def test_frames_that_the_camera_never_sent_are_counted(film):
    def meanwhile(camera, _):
        camera.silent = True
        time.sleep(0.9)
        camera.silent = False
        time.sleep(1.5)

    clip, played = film("rtsp", {}, CORNER, meanwhile)
    missing = played.numbers[-1] - played.numbers[0] + 1 - len(played.numbers)
    assert clip["frames_dropped"] == missing > 8


def test_a_reload_during_an_event_loses_no_frame(film):
    def meanwhile(_, daemon):
        daemon.reload(daemon.config | {"events": daemon.config["events"] | {"confirm": "1s"}})
        wait_until(lambda: daemon.status()["counts"].get("reloads"))
        time.sleep(1)

    assert unbroken(film("rtsp", {}, CORNER, meanwhile)[1].numbers)


def test_with_rare_keyframes_a_short_armed_time_is_stored_alone_and_whole(start_daemon):
    camera = NetworkCamera("rtsp", fps=FPS, is_numbered=True, keyframe_every_s=10)
    try:
        daemon = start_daemon({"source": {"url": camera.url()}, "detection": IGNORE_THE_CODE})
        daemon.request("disarm")
        daemon.wait_until_watching()
        wait_until(lambda: camera.sent > 3 * FPS)
        before_arming = camera.sent
        daemon.request("arm")
        after_arming = camera.sent
        daemon.request("trigger", duration_s=60)
        daemon.wait_for("motion_start")
        time.sleep(2)
        before_disarming = camera.sent
        daemon.request("disarm")
        after_disarming = camera.sent
        daemon.wait_for("clip")
        assert daemon.stop() == 0
    finally:
        camera.stop()
    numbers = [
        n for clip in daemon.find("clip") for n in play(daemon.storage / clip["path"]).numbers
    ]
    on_their_way = 3  # frames, between the camera and the timeline
    assert unbroken(numbers)
    assert before_arming - on_their_way <= numbers[0] <= after_arming + 2
    assert before_disarming - on_their_way - 1 <= numbers[-1] <= after_disarming + 1
