import re

import pytest

from stirwatch.cli.doctor import board
from stirwatch.cli.doctor.folders import check_folders
from stirwatch.settings.loader import parse_settings
from tests.cameras.network_camera import NetworkCamera
from tests.support.daemon import stirwatch


@pytest.fixture
def examine(short_dir):
    def run(text):
        config = short_dir / "doctor.yaml"
        config.write_text(f"{text}\nsocket: {{path: events.sock}}\n")
        done = stirwatch("doctor", "--config", config)
        assert "Traceback" not in done.stderr
        return done.returncode, re.sub(" +", " ", done.stdout)

    return run


def test_a_working_camera(examine):
    camera = NetworkCamera("rtsp", "admin:hunter2")
    try:
        url = camera.url("admin:hunter2")
        status, report = examine(f"source: {{type: url, url: '{url}'}}\nstorage: {{dir: new}}")
    finally:
        camera.stop()
    assert status == 0, report
    assert f"ok camera the camera at rtsp://127.0.0.1:{camera.port} (h264) gives 320x240" in report
    assert "ok clips arrive as H.264" in report
    assert re.search(r"speed the whole daemon takes \d+\.\d% of one core", report)
    assert "hunter2" not in report


def test_every_problem_is_found_in_one_run(examine):
    status, report = examine("source: {type: usb, path: video9}\nstorage: {dir: doctor.yaml/x}")
    assert status == 1
    assert re.search("problem storage .* can't be written .*install -d", report)
    assert re.search("problem camera no camera at .*video9", report)
    assert " vectors " in report


def test_bad_settings_are_a_finding(examine):
    status, report = examine("sourse: {}")
    assert status == 1
    assert re.search("problem settings .*sourse", report)


def test_a_running_daemon_is_asked_and_keeps_its_camera(start_daemon):
    daemon = start_daemon()
    daemon.wait_until_watching()
    daemon.request("disarm")
    report = stirwatch("doctor", "--config", daemon.config_path).stdout
    assert "the daemon is running" in report
    assert "disarmed, so nothing is recorded" in report


def test_a_folder_outside_the_sandbox(tmp_path):
    settings = parse_settings(f"storage: {{dir: {tmp_path}}}")
    assert f"ReadWritePaths={tmp_path}" in next(check_folders(settings, is_service=True)).text


def test_low_voltage_and_heat(tmp_path, monkeypatch):
    files = {"0/name": "cpu_thermal", "0/temp1_input": "83250", "1/name": "rpi_volt"}
    for name, text in (files | {"1/in0_lcrit_alarm": "1"}).items():
        path = tmp_path / f"class/hwmon/hwmon{name}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
    monkeypatch.setattr(board, "SYS", tmp_path)
    assert [each[:2] for each in board.check_power()] == [("warning", "heat"), ("problem", "power")]
