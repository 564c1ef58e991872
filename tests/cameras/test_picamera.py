"""The Pi camera source, driving the real picamera2 over a stand-in libcamera."""

import gc
import os
import sys
import threading
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest

from stirwatch.model.video import Frame
from tests.cameras import scenes
from tests.support.waiting import wait_until

# Neither width is a multiple of the stride's alignment.
SMALL = "size: 400x224, timeout: 2s"
CODEC = "tests.cameras.standin.codec"
ANALYSIS = "analysis: {max_width: 200}\nrecording: {overlay: false}"


def libcamera_camera():
    return sys.modules["libcamera"].CameraManager.singleton().camera


def components(picture):
    if picture.layout == "i420":
        return picture.planes
    (pairs,) = picture.planes
    y = picture.layout.index("y")
    return pairs[..., y], pairs[:, 0::2, 1 - y], pairs[:, 1::2, 1 - y]


@pytest.mark.parametrize(("size", "is_rec709"), [("640x480", False), ("1280x720", True)])
def test_the_stream_names_the_colour_matrix(board, read, size, is_rec709):
    frame = read(f"size: {size}").wait_for_frames(1)[0]
    assert frame.full().is_rec709 == frame.analysis().is_rec709 == is_rec709


@pytest.mark.parametrize(
    ("state", "layout"),
    [
        ({}, "yuyv"),
        ({"platform": "VC4"}, "yuyv"),
        ({"refuses": ["YUYV"]}, "i420"),
        ({"grants": {"YUYV": "UYVY"}}, "uyvy"),
        ({"grants": {"YUYV": "NV12", "YUV420": "NV12"}}, "i420"),
        ({"grants": {"YUYV": "XBGR8888"}}, "i420"),
    ],
    ids=str,
)
def test_pictures_follow_the_granted_format_and_stride(board, read, state, layout):
    board.set_state(**state)
    reader = read(SMALL, ANALYSIS)
    frame = reader.wait_for_frames(6)[2]
    pictures = frame.full(), frame.analysis()
    assert [picture.layout for picture in pictures] == ["i420", layout]
    for picture, size in zip(pictures, [(400, 224), (200, 112)], strict=True):
        y, u, v = components(picture)
        assert np.abs(y - scenes.backdrop(1, size)).max() < 15
        lossy = picture is pictures[0] and "VC4" in state.values()
        assert np.abs(u - 120.0).max() <= lossy and np.abs(v - 136.0).max() <= lossy


def test_settings_reach_libcamera(board, read):
    board.set_state(focus_motor=True)
    read(
        f"{SMALL}, fps: 20, hflip: true, vflip: true, sensor_mode: '3280x2464:10', "
        "focus_distance: 4, exposure_time: 5ms, gain: 2, exposure_compensation: -1, "
        "white_balance: cloudy, colour_gains: [1.5, 2]"
    ).wait_for_frames()
    camera = libcamera_camera()
    wanted = {
        "FrameDurationLimits": (50_000, 50_000),
        "LensPosition": 0.25,
        "ExposureTime": 5000,
        "ExposureTimeMode": 1,
        "AnalogueGain": 2,
        "ExposureValue": -1,
        "ColourGains": (1.5, 2),
    }
    assert {name: camera.started_with[name] for name in wanted} == wanted
    assert camera.started_with["AwbMode"].name == "Cloudy"
    assert camera.configuration.orientation.name == "Rotate180"
    assert camera.configuration.sensor_config.output_size.width == 3280


@pytest.mark.parametrize(
    ("sensor", "source", "mode", "warning"),
    [
        ("imx219", "size: 1280x720", (1640, 1232), ""),
        ("imx219", "size: 1920x1080", (3280, 2464), ""),
        ("imx219", "size: 1920x1080, fps: 30", (1640, 1232), ""),
        ("ov5647", "size: 640x480", (1296, 972), ""),
        ("ov5647", "size: 1920x1080", (2592, 1944), ""),
        ("imx708", "size: 1280x720", (2304, 1296), ""),
        ("imx477", "size: 1280x720", (2028, 1520), ""),
        ("imx219", "size: 320x180, fps: 45", (1920, 1080), "middle 59% of the width"),
        ("imx219", "size: 320x180, sensor_mode: 1920x1080", (1920, 1080), "fps up to 41"),
        ("imx708", "size: 320x180, sensor_mode: 4608x2592", (4608, 2592), "only 14.4 frames"),
    ],
)
def test_the_whole_field_is_kept_or_its_loss_is_told(
    board, read, caplog, sensor, source, mode, warning
):
    board.set_state(sensor=sensor, stalled=True)  # no picture is needed, and large ones are slow
    read(f"{source}, timeout: 20s")
    wait_until(lambda: any(thread.name == "sensor" for thread in threading.enumerate()))
    assert libcamera_camera().mode.size == mode
    warnings = [each.message for each in caplog.records if each.levelname == "WARNING"]
    assert len(warnings) == bool(warning) and warning in "".join(warnings)


def test_no_raw_stream_is_allocated(board, read):
    read(SMALL).wait_for_frames(1)
    assert [each.pixel_format for each in libcamera_camera().configuration] == ["YUV420", "YUYV"]


@pytest.mark.parametrize(("fps", "longest_us"), [(15, 66_666), (10, 100_000), (5, 120_000)])
def test_a_lower_rate_lets_in_more_light(board, read, fps, longest_us):
    board.set_state(exposure_us=500_000)
    assert read(f"{SMALL}, fps: {fps}").wait_for_frames(1)[0].exposure == 2 * longest_us


def encoder_remains():
    """Threads that poll the encoder, and open descriptors of it."""
    threads = [thread for thread in threading.enumerate() if "thread_poll" in thread.name]
    return threads + [device for device in sys.modules[CODEC].OPENED if not device.closed]


@pytest.mark.parametrize("step", ["open", "VIDIOC_S_FMT", "VIDIOC_STREAMON"])
def test_an_encoder_that_fails_to_start_leaves_nothing_running(board, read, caplog, step):
    board.set_state(platform="VC4", encoder_fails_at=step)
    reader = read(SMALL)
    reader.wait_for_frames()
    assert "the hardware encoder can't be used" in caplog.text
    assert {each.stream.codec for each in reader.packets} == {"raw"}
    assert not encoder_remains()


@pytest.mark.parametrize("size", ["1920x1080", "1920x1200", "1920x1440", "2048x512"])
def test_the_encoder_is_not_tried_beyond_its_limits(board, read, caplog, size):
    board.set_state(platform="VC4", stalled=True)
    read(f"size: {size}, timeout: 20s")
    wait_until(lambda: any(thread.name == "sensor" for thread in threading.enumerate()))
    fits = size == "1920x1080"
    assert len(encoder_remains()) == 2 * fits
    assert ("too large for the hardware encoder" in caplog.text) != fits


def test_exposure_comes_with_each_frame(board, read):
    reader = read(SMALL)
    assert reader.wait_for_frames()[0].exposure == 20_000
    board.set_state(exposure_us=15_000)
    wait_until(lambda: reader.frames()[-1].exposure == 30_000)


def test_no_encoder_runs_unless_it_is_in_hardware_and_wanted(board, read):
    for platform, rest in ("PISP", ""), ("VC4", "recording: {enabled: false}"):
        board.set_state(platform=platform)
        reader = read(SMALL, rest)
        reader.wait_for_frames()
        assert {each.stream.codec for each in reader.packets} == {"raw"}
        reader.stop()


def test_slow_analysis_loses_pictures_but_no_packet(board, read):
    board.set_state(platform="VC4")
    reader = read(SMALL)
    reader.wait_for_frames()
    reader.going.clear()
    wait_until(lambda: reader.drops().get("camera_frames", 0) > 10)
    reader.going.set()
    frames = reader.wait_for_frames(12)
    packets = [each for each in reader.packets if not each.stream.is_sub]
    assert packets[0].keyframe and len(packets) >= len(frames) + 5
    assert [each.number for each in packets] == sorted({each.number for each in packets})
    for frame in frames[:-3]:
        assert min(abs(each.offset_s - frame.offset_s) for each in packets) < 0.02
    decoder = av.CodecContext.create("h264", "r")
    assert sum(len(decoder.decode(av.Packet(each.data))) for each in packets) == len(packets)


def test_stalls_are_reported_and_healed_without_leaks(board, read):
    board.set_state(platform="VC4")
    reader = read(SMALL)
    descriptors = []
    for outage in range(1, 3):
        reader.wait_for_frames(10)
        reader.items[:] = [Frame(frame.offset_s, None, None) for frame in reader.frames()]
        gc.collect()
        links = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
        descriptors.append(sum("picamera2-" in link for link in links))
        board.set_state(stalled=True)
        wait_until(reader.problems.standing)
        board.set_state(stalled=False)
        reader.wait_for_health(*[False, True] * outage)
    assert "sent no picture for 2 s" in reader.records[0].detail
    assert 0 < descriptors[1] <= descriptors[0] + 12  # ours are mapped as they come round
    assert all(a.offset_s <= b.offset_s for a, b in pairwise(reader.frames()))


@pytest.mark.parametrize(
    ("state", "source", "words"),
    [
        ({"connected": False}, "", "no camera found: power off and reseat"),
        ({}, "number: 1", "no camera number 1: set source.number to 0 (imx219)"),
        ({"busy": True}, "", "Pi camera 0 is busy: stop the other program"),
        ({"heap_allowed": False}, "", "no permission to open /dev/dma_heap/vidbuf_cached: run"),
        ({"refuses": ["YUV420"]}, "", "refuses 1280x720"),
        ({}, "autofocus: true", "no AfMode control: remove source.autofocus"),
    ],
)
def test_a_refusal_names_cause_and_cure(board, read, state, source, words):
    board.set_state(**state)
    assert words in read(source).failure()
    board.set_state(connected=True, busy=False, heap_allowed=True, refuses=[])
    read(SMALL).wait_for_frames()  # the failed attempt has let go of the camera


def test_devices_that_may_not_be_opened_are_not_called_missing(board, read, tmp_path, monkeypatch):
    board.set_state(connected=False)
    (tmp_path / "media0").touch()
    monkeypatch.setattr("stirwatch.camera.picamera.opening.DEVICES", tmp_path)
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may open anything
    assert "media0: run `sudo usermod -aG video" in read("").failure()
