"""The real daemon process."""

import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

from stirwatch.settings import places
from tests.support.daemon import STIRWATCH, stirwatch
from tests.support.videos import walker_frames, write_video
from tests.support.waiting import wait_until

QUICK = {"events": {"quiet_gap": "500ms", "linger": "500ms"}, "recording": {"post_roll": "500ms"}}
LEFT = {"points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "walk.mp4"
    return {"type": "file", "path": write_video(path, walker_frames(7, [(3, 5.5)], fps=25), 25)}


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "still.mp4"
    return {"type": "file", "path": write_video(path, walker_frames(2, [])), "loop": True}


def motion(records):
    varying = {"seq", "event", "time"}
    events = (record for record in records if record["type"].startswith("motion"))
    return [{key: record[key] for key in record.keys() - varying} for record in events]


def test_run_gives_the_events_of_scan_on_the_socket_and_in_the_log(start_daemon, walk):
    daemon = start_daemon({"source": walk, **QUICK})
    assert daemon.wait() == 0
    scanned = stirwatch("scan", walk["path"], "--json", "--config", daemon.config_path)
    assert len(motion(daemon.records)) == 2
    assert motion(daemon.records) == motion(map(json.loads, scanned.stdout.splitlines()))
    assert daemon.records == daemon.stored_records()
    named = [r[key] for r in daemon.records for key in ("path", "mask") if key in r]
    assert len(named) == 5 and all((daemon.storage / name).is_file() for name in named)
    assert not daemon.socket_path.exists()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_the_event_and_its_clip(start_daemon, still, how):
    daemon = start_daemon({"source": still})
    daemon.wait_until_watching()
    assert (
        stirwatch("trigger", "bell", "--duration", "5min", "-c", daemon.config_path).returncode == 0
    )
    event = daemon.wait_for("motion_start", cause="trigger", label="bell")["event"]
    assert daemon.stop(how) == 0
    assert daemon.find("motion_end", event=event, reason="stopped")
    assert daemon.find("clip", event=event, interrupted=False)
    assert "Traceback" not in daemon.log()


def test_disarming_ends_the_event_and_survives_a_restart(start_daemon, still, walk):
    daemon = start_daemon({"source": still})
    daemon.wait_until_watching()
    daemon.request("trigger", duration_s=300)
    daemon.wait_for("motion_start")
    assert stirwatch("disarm", "--socket", daemon.socket_path).stdout == "disarmed\n"
    daemon.wait_for("motion_end", reason="disarmed")
    daemon.stop()

    daemon = start_daemon({"source": {**walk, "loop": True}})
    wait_until(lambda: daemon.status()["counts"].get("frames", 0) > 6 * 25, 120)
    assert len(daemon.find("motion_start")) == 1
    assert re.search(
        r"state +watching, disarmed", stirwatch("status", "-c", daemon.config_path).stdout
    )
    assert stirwatch("arm", "-c", daemon.config_path).stdout == "armed\n"
    daemon.wait_for("armed", armed=True, by="socket")


def test_reload_keeps_the_background_and_refuses_a_bad_file(start_daemon, walk):
    config = {"source": {**walk, "loop": True}, **QUICK}
    daemon = start_daemon(config)
    daemon.wait_until_watching()
    daemon.reload({**config, "detection": {"zones": {"gate": LEFT}, "sensitivity": 0.6}})
    states = set()
    wait_until(
        lambda: states.add(daemon.status()["state"]) or daemon.find("motion_start", zones=["gate"])
    )
    assert "learning" not in states

    daemon.reload({**config, "detection": {"sensitivty": 0}})
    refused = daemon.wait_for("health", problem="config_refused", ok=False)
    assert "did you mean sensitivity" in refused["detail"]

    daemon.reload({**config, "camera": "other"})
    daemon.wait_for("health", problem="config_refused", ok=True)
    assert "camera" in daemon.wait_for("health", problem="restart_needed")["detail"]
    assert daemon.status()["camera"] == "test"


def test_the_manuals_client_and_the_mask_stream(start_daemon, walk):
    page = (Path(__file__).parents[2] / "docs/socket.md").read_text()
    program = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    daemon = start_daemon({"source": walk, **QUICK})
    command = [sys.executable, "-c", program, daemon.socket_path]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as client,
        daemon.connect() as ours,
    ):
        ours.sendall(b'{"cmd": "masks"}\n')
        masks = [m for m in map(json.loads, ours.makefile()) if m["type"] == "mask"]
        assert len(program.splitlines()) <= 10
        assert "motion in picture" in client.stdout.read()
    rle = min(masks, key=lambda message: abs(message["offset_s"] - 4.25))["mask"]
    mask = np.repeat(np.arange(len(rle["counts"])) % 2, rle["counts"]).reshape(240, 320, order="F")
    assert mask[150, 160] and mask.mean() == pytest.approx(0.04, abs=0.02)


def test_a_busy_web_port_does_not_stop_detection(start_daemon, walk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        daemon = start_daemon({"source": walk, "web": {"port": taken.getsockname()[1]}})
        daemon.wait_for("health", problem="web", ok=False)
        daemon.wait_for("motion_start")


def test_the_default_places_are_the_users_own(tmp_path, monkeypatch):
    monkeypatch.setattr(places.os, "access", lambda *_: False)  # as for anyone but root
    monkeypatch.setattr(places.os, "environ", {"XDG_STATE_HOME": str(tmp_path)})
    assert places.socket_path() == tmp_path / "stirwatch/events.sock"
    places.os.environ["RUNTIME_DIRECTORY"] = "/run/stirwatch-yard"
    assert places.socket_path() == Path("/run/stirwatch-yard/events.sock")


def test_an_unreadable_source_exits_with_one_line(start_daemon, tmp_path):
    (tmp_path / "empty.mp4").touch()
    daemon = start_daemon({"source": {"type": "file", "path": tmp_path / "empty.mp4"}}, wait=False)
    assert daemon.wait() == 1
    assert daemon.log().splitlines()[-1].endswith("empty.mp4: the file is empty")
    assert "Traceback" not in daemon.log()


def test_commands_say_when_there_is_no_daemon(short_dir):
    result = stirwatch("status", "--socket", short_dir / "none.sock")
    assert result.returncode == 1 and "no daemon is listening" in result.stderr


def test_the_demo_prints_its_page_and_its_events_as_they_happen():
    command = [*STIRWATCH, "demo", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            shown = ""
            while "motion_start" not in shown:
                assert demo.poll() is None
                shown += demo.stdout.readline()
            with build_opener(ProxyHandler({})).open(re.search(r"http://\S+", shown)[0]) as page:
                assert page.status == 200
        finally:
            demo.terminate()
        assert "motion_end" in demo.stdout.read()
    assert demo.returncode == 0
    assert not Path(re.search(r"removed at the end: (.*)", shown)[1]).exists()
