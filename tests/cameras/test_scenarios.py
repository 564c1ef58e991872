"""Camera failures, as the whole daemon lives through them."""

import sys
import time
from urllib.request import urlopen

import av
import numpy as np
import pytest

from tests.cameras.network_camera import NetworkCamera
from tests.support.waiting import wait_until

ON_BOARD = [sys.executable, "-m", "tests.cameras.standin.board"]
PI_CAMERA = {"type": "picamera", "size": "320x240"}


@pytest.fixture
def start_pi(board, start_daemon, pytestconfig):
    def start(wait=True, **config):
        environment = {"PYTHONPATH": f"{pytestconfig.rootpath}:{pytestconfig.rootpath}/daemon"}
        config = {"source": PI_CAMERA, **config}
        return start_daemon(config, command=ON_BOARD, env=environment, wait=wait)

    return start


def watch_for(daemon, frames):
    def analysed():
        return daemon.status()["counts"]["frames_analysed"]

    wanted = analysed() + frames
    wait_until(lambda: analysed() >= wanted)


def decoded(daemon, clip):
    with av.open(str(daemon.storage / clip["path"])) as container:
        return [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]


@pytest.mark.parametrize("platform", ["VC4", "PISP"])
def test_capture_and_closing_both_block(board, start_pi, platform):
    board.set_state(platform=platform)
    daemon = start_pi()
    daemon.wait_until_watching()
    board.set_state(scene="walker")
    daemon.wait_for("motion_start")
    board.set_state(stalled=True, stop_hangs=True)

    lost = daemon.wait_for("health", problem="camera_lost", ok=False)
    assert "sent no picture for 4 s" in lost["detail"]
    assert daemon.wait() == 1
    assert daemon.wait_for("motion_end")["reason"] == "camera_lost"
    assert len(decoded(daemon, daemon.wait_for("clip"))) > 5
    assert "hangs and can't be closed" in daemon.log()
    assert "Traceback" not in daemon.log()


def test_a_long_outage_ends_without_false_motion(board, start_pi):
    daemon = start_pi()
    daemon.wait_until_watching()
    board.set_state(stalled=True, connected=False)
    time.sleep(15)  # the outage itself
    board.set_state(stalled=False, connected=True, scene="rearranged")
    back = daemon.wait_for("health", problem="camera_lost", ok=True)
    daemon.wait_until_watching()
    watch_for(daemon, 30)
    assert not daemon.find("motion_start")
    assert [each["ok"] for each in daemon.find("health", problem="camera_lost")] == [False, True]
    assert back["offset_s"] - daemon.find("health", problem="camera_lost")[0]["offset_s"] > 14
    board.set_state(scene="walker")
    daemon.wait_for("motion_start")
    assert daemon.stop() == 0


@pytest.mark.parametrize("scene", ["frozen", "covered", "turned"])
def test_a_bad_picture_ends_without_false_motion(board, start_pi, scene):
    daemon = start_pi(events={"quiet_gap": "1s", "linger": "1s"})
    daemon.wait_until_watching()
    board.set_state(scene=scene)
    daemon.wait_for("health", problem=f"camera_{scene}", ok=False)
    wait_until(lambda: daemon.status()["state"] == "watching")
    events_before = len(daemon.find("motion_start"))
    board.set_state(scene="rearranged")
    daemon.wait_for("health", problem=f"camera_{scene}", ok=True)
    watch_for(daemon, 35)
    assert len(daemon.find("motion_start")) == events_before


def test_no_camera_is_one_line_and_a_status_that_systemd_retries(board, start_pi):
    board.set_state(connected=False)
    daemon = start_pi(wait=False)
    assert daemon.wait() == 1
    assert "no camera found: power off and reseat" in daemon.log()
    assert "Traceback" not in daemon.log()


def test_no_usb_camera(start_daemon, tmp_path):
    daemon = start_daemon({"source": {"type": "usb", "path": tmp_path / "video9"}}, wait=False)
    assert daemon.wait() == 1
    assert "video9 (No such file or directory)" in daemon.log()


def test_privacy_zones_are_blanked_before_the_hardware_encoder(board, start_pi):
    board.set_state(platform="VC4")
    corner = {"points": [[0.5, 0.5], [1, 0.5], [1, 1], [0.5, 1]]}
    daemon = start_pi(privacy={"next door": corner})
    daemon.wait_until_watching()
    daemon.request("trigger")
    daemon.wait_for("motion_start")
    watch_for(daemon, 5)
    assert daemon.stop() == 0
    pictures = np.array(decoded(daemon, daemon.wait_for("clip")))
    assert pictures[:, 130:200, 170:].max() < 25
    assert pictures[:, 130:200, :150].min() > 25


def test_a_password_is_in_no_log_record_or_page(start_daemon):
    camera = NetworkCamera("rtsp", "admin:hunter2")
    url = camera.url("admin:hunter2", "/stream?pwd=hunter2")
    try:
        daemon = start_daemon({"source": {"type": "url", "url": url}})
        daemon.wait_until_watching()
        camera.scene = "walker"
        daemon.wait_for("motion_start")
    finally:
        camera.stop()
    daemon.wait_for("health", problem="camera_lost", ok=False)
    assert len(decoded(daemon, daemon.wait_for("clip"))) > 5
    daemon.reload({"source": {"type": "url", "url": url + "hunter2"}})
    wait_until(lambda: "restart" in daemon.log())
    with urlopen(wait_until(lambda: daemon.status()["web_url"]) + "api/status") as page:
        shown = [page.read(), daemon.status()]
    assert daemon.stop() == 0
    shown += [daemon.log(), daemon.stored_records()]
    assert all(f"127.0.0.1:{camera.port}" in str(each) for each in shown)
    assert "hunter2" not in str(shown)
