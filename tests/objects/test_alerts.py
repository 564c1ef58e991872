"""The real daemon and the real model, with a busy street beside a quiet porch."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.broker import Broker
from tests.support.receiver import receiver
from tests.support.street import VISITOR_AT_S
from tests.support.waiting import wait_until


@pytest.fixture
def server():
    with receiver() as server:
        yield server


def hooks_to(server, **hooks):
    return {"hooks": {name: hook | {"url": f"{server.url}/{name}"} for name, hook in hooks.items()}}


def calls(server, name):
    return [request for request in server.requests if request.path.endswith(f"/{name}")]


def children(daemon):
    tasks = Path(f"/proc/{daemon.process.pid}/task").glob("*/children")
    return [pid for task in tasks for pid in task.read_text().split()]


def porch_of(jpeg):
    """Above the caption."""
    return np.asarray(Image.open(io.BytesIO(jpeg)).convert("L"), float)[:200, 320:]


def test_each_hook_gets_one_picture_of_its_own_subject(start_daemon, street, server, tmp_path):
    picture = {"records": ["snapshot"], "body": "file", "headers": {"Title": "{objects}"}}
    hooks = hooks_to(
        server,
        any=picture,
        porch=picture | {"zones": ["porch"]},
        people=picture | {"objects": ["person"]},
        cars_on_porch=picture | {"objects": ["vehicle"], "zones": ["porch"]},
        animals={"objects": ["animal"], "records": ["motion_start", "motion_end"]},
        plain={"objects": ["person"]},
    )
    with Broker(tmp_path) as broker:
        heard = broker.listen()
        daemon = start_daemon(street | hooks | {"mqtt": broker.settings})
        assert daemon.wait() == 0
        heard.wait_for("stirwatch/test/availability", b"offline")

    [start], [end] = daemon.find("motion_start"), daemon.find("motion_end")
    assert start["zones"] == ["street"] and sorted(end["objects"]) == ["person", "vehicle"]
    snapshots = {(daemon.storage / s["path"]).read_bytes(): s for s in daemon.find("snapshot")}
    [first], [porch], [person] = (calls(server, name) for name in ("any", "porch", "people"))
    assert first.body == (daemon.storage / daemon.find("snapshot")[0]["path"]).read_bytes()
    for call in porch, person:
        assert VISITOR_AT_S <= snapshots[call.body]["offset_s"] <= VISITOR_AT_S + 3
        assert (abs(porch_of(call.body) - porch_of(first.body)) > 40).sum() > 500
    assert "person" in person.headers["Title"]
    assert not calls(server, "cars_on_porch") and not calls(server, "animals")
    assert [json.loads(call.body) for call in calls(server, "plain")] == [start]

    assert daemon.find("object", kind="person")[0]["zones"] == ["porch"]
    assert porch.body in heard.payloads("stirwatch/test/snapshot")
    for topic in "objects/person", "objects/vehicle", "zones/porch/person":
        assert heard.payloads(f"stirwatch/test/{topic}")[:3] == [b"OFF", b"ON", b"OFF"]
    for topic in "objects/animal", "zones/street/person":
        assert heard.payloads(f"stirwatch/test/{topic}") == [b"OFF"]


def test_a_model_that_fails_is_a_problem_and_silences_no_hook(
    start_daemon, street, model, server, tmp_path
):
    folder = shutil.copytree(model, tmp_path / "model", copy_function=shutil.copyfile)
    config = (
        street | {"objects": {"model": folder}} | hooks_to(server, cats={"objects": ["animal"]})
    )
    config["source"] = config["source"] | {"loop": True}
    daemon = start_daemon(config)
    daemon.request("disarm")
    assert daemon.stop() == 0
    server.requests.clear()

    daemon = start_daemon(config)
    daemon.wait_until_watching()
    assert not children(daemon) and "inferences" not in daemon.status()["counts"]
    (folder / "FastestDet.bin").write_bytes(bytes(1000))
    daemon.request("arm")
    assert "FastestDet.bin is damaged" in daemon.wait_for("health", problem="objects")["detail"]
    assert json.loads(wait_until(lambda: calls(server, "cats"))[0].body)["type"] == "motion_start"

    shutil.copyfile(model / "FastestDet.bin", folder / "FastestDet.bin")
    mended = daemon.wait_for("health", problem="objects", ok=True)["seq"]
    wait_until(lambda: [each for each in daemon.find("object") if each["seq"] > mended])
    [child] = children(daemon)
    daemon.kill()
    command_line = Path("/proc", child, "cmdline")
    wait_until(lambda: not command_line.exists() or not command_line.read_bytes())


def test_the_daemon_starts_without_the_model_that_a_hook_needs(start_daemon, server):
    daemon = start_daemon(hooks_to(server, people={"objects": ["person"]}))
    assert not daemon.wait_for("health", problem="objects")["ok"]
    daemon.wait_until_watching()
    daemon.request("trigger")
    wait_until(lambda: calls(server, "people"))
    daemon.reload({})
    daemon.wait_for("health", problem="objects", ok=True)
