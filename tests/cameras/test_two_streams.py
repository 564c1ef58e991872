"""A camera with a main stream and a sub stream."""

from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from stirwatch.pictures.decoding import Decoder
from tests.cameras.network_camera import NetworkCamera
from tests.recording.films import IGNORE_THE_CODE
from tests.recording.numbered import beeps, beeps_late_s, number, number_in, play, unbroken
from tests.support.mediamtx import RtspServer
from tests.support.videos import ffmpeg, walker_frames, write_video
from tests.support.waiting import wait_until

FPS, DURATION_S, WALK_S = 10, 17, (10, 13)
BRIEF = {"events": {"quiet_gap": "1s", "linger": "1s"}, "detection": IGNORE_THE_CODE}


@pytest.fixture(scope="module")
def sub(tmp_path_factory):
    pictures = walker_frames(DURATION_S, [WALK_S], (640, 360), FPS)
    numbered = (number(picture[..., 1].copy(), index) for index, picture in enumerate(pictures))
    path = tmp_path_factory.mktemp("sub") / "sub.mkv"
    return write_video(path, numbered, FPS, preset="ultrafast", crf="30", g="10")


@pytest.mark.parametrize(("encoder", "codec"), [("libx264", "h264"), ("libx265", "hevc")])
def test_the_main_stream_is_recorded_with_its_sound_through_a_real_server(
    start_daemon, tmp_path, sub, encoder, codec
):
    main = tmp_path / "main.mkv"
    video = (
        "-s",
        "1920x1080",
        "-sws_flags",
        "neighbor",
        "-c:v",
        encoder,
        "-preset",
        "ultrafast",
        "-crf",
        35,
    )
    habits = "-g", 20, "-bf", 0, "-x265-params", "bframes=0:open-gop=0:log-level=none"
    ffmpeg(
        "-i",
        sub,
        "-f",
        "lavfi",
        "-i",
        beeps(DURATION_S),
        *video,
        *habits,
        "-c:a",
        "pcm_mulaw",
        main,
    )
    with RtspServer(tmp_path) as server:
        source = {"url": server.url("main"), "analysis_url": server.url("sub")}
        server.play(main=main, sub=sub)
        daemon = start_daemon(
            {"source": source, "recording": {"audio": True, "post_roll": "1s"}, **BRIEF}
        )
        clip = daemon.wait_for("clip")
        status = daemon.status()
    path = daemon.storage / clip["path"]
    played = play(path, codec)
    assert (status["size"], status["analysis_size"]) == ([1920, 1080], [640, 360])
    assert played.last_luma.shape == (1080, 1920) and (b"hvc1" in path.read_bytes()) == (
        codec == "hevc"
    )
    assert unbroken(played.numbers) and clip["frames_dropped"] == 0
    assert (
        played.numbers[0] <= (WALK_S[0] - 2.7) * FPS
        and played.numbers[-1] >= (WALK_S[1] + 0.5) * FPS
    )
    late_s = beeps_late_s(path, played, FPS)
    assert len(late_s) >= 5 and np.abs(late_s).max() < 0.1
    snapshot = daemon.wait_for("snapshot", moment="start")
    picture = np.asarray(Image.open(daemon.storage / snapshot["path"]).convert("L"))
    shown_s = clip["start_s"] + played.times_s[played.numbers.index(number_in(picture))]
    assert picture.shape == (1080, 1920) and shown_s == pytest.approx(
        snapshot["offset_s"], abs=0.11
    )
    assert 0 <= number_in(picture) / FPS - WALK_S[0] < 2


@pytest.fixture
def streams():
    """They differ in size, shape and rate."""
    both = (
        NetworkCamera("rtsp", fps=12, size=(640, 360)),
        NetworkCamera("rtsp", fps=8, size=(320, 240)),
    )
    yield both
    for camera in both:
        camera.stop()


def source(streams):
    return {"url": streams[0].url(), "analysis_url": streams[1].url(), "timeout": "2s"}


def test_the_main_stream_is_decoded_only_for_a_full_picture(streams, read, monkeypatch):
    widths, decode = set(), Decoder.decode
    monkeypatch.setattr(
        Decoder,
        "decode",
        lambda *args: [widths.add(each[1].width) or each for each in decode(*args)],
    )
    frame = read(str(source(streams))[1:-1]).wait_for_frames(16)[-1]
    assert frame.analysis().width == 320 and widths == {320}
    assert frame.full().width == 640


def test_without_its_sub_stream_the_main_one_is_analysed_until_it_is_back(streams, start_daemon):
    main, sub = streams
    daemon = start_daemon({"source": source(streams), **BRIEF})
    daemon.wait_until_watching()
    sub.stop()
    assert (
        "main stream is analysed"
        in daemon.wait_for("health", problem="analysis_stream_lost")["detail"]
    )
    wait_until(lambda: daemon.status()["analysis_size"] == [640, 360])
    daemon.wait_until_watching()
    sub.start()
    main.scene = "walker"
    daemon.wait_for("motion_start")
    main.scene = "yard"
    assert play(daemon.storage / daemon.wait_for("clip")["path"]).last_luma.shape == (360, 640)
    wait_until(lambda: daemon.status()["analysis_size"] == [320, 240])
    assert not daemon.status()["problems"] and not daemon.find("health", problem="camera_lost")


def test_where_the_main_stream_is_missing_the_sub_stream_is_recorded(streams, start_daemon):
    main, _ = streams
    daemon = start_daemon({"source": source(streams), "recording": {"pre_roll": "0s"}, **BRIEF})
    daemon.wait_until_watching()
    daemon.request("trigger", duration_s=60)
    daemon.wait_for("snapshot")
    main.silent = True
    daemon.wait_for("health", problem="main_stream_lost", ok=False)
    main.silent = False
    wait_until(lambda: len(daemon.find("clip")) == 2)
    assert daemon.stop() == 0
    clips = daemon.find("clip")
    assert [play(daemon.storage / clip["path"]).last_luma.shape[1] for clip in clips] == [
        640,
        320,
        640,
    ]
    assert len(daemon.find("motion_start")) == 1
    for before, after in pairwise(clips):
        assert after["start_s"] <= before["start_s"] + before["duration_s"] + 0.1
