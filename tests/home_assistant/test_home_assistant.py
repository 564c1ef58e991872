"""Real Home Assistant, in an environment of its own: `make test-home-assistant`."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from tests.support.broker import Broker, free_port
from tests.support.needs import need
from tests.support.site import LEFT, SKY, scene, zones
from tests.support.street import street_and_porch
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

HERE = Path(__file__).parent
MOTION, ARMED = "binary_sensor.front_door_motion", "switch.front_door_armed"
PROBLEM, IMAGE = "binary_sensor.front_door_problem", "image.front_door_last_snapshot"
IN_LEFT, IN_SKY = "binary_sensor.front_door_left_motion", "binary_sensor.front_door_sky_motion"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("home-assistant")
    if given := os.environ.get("STIRWATCH_HA_PYTHON"):
        return given
    need(shutil.which("python3.14"), "python3.14, or STIRWATCH_HA_PYTHON")
    subprocess.run(["python3.14", "-m", "venv", tmp_path / "venv"], check=True)
    install = [tmp_path / "venv/bin/pip", "install", "--quiet", "-r", HERE / "requirements.txt"]
    subprocess.run(install, check=True)
    return tmp_path / "venv/bin/python"


class HomeAssistant:
    def __init__(self, process):
        self._process = process

    def ask(self, **request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def wait_for(self, entity, state):
        wait_until(lambda: self.ask().get(entity, {}).get("state") == state, 90, (entity, state))


@contextmanager
def home_assistant(python, folder, broker, http_port):
    folder.mkdir(exist_ok=True)
    (folder / "configuration.yaml").touch()
    command = [python, HERE / "driver.py", folder, str(broker.port), str(http_port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ha:
        yield HomeAssistant(ha)


def test_it_discovers_shows_motion_and_disarms(python, tmp_path, start_daemon, capfd):
    with Broker(tmp_path) as broker:
        config = scene(tmp_path) | {"camera": "Front door", "mqtt": broker.settings}
        daemon = start_daemon(config | zones(left=LEFT, sky=SKY, porch=SKY))
        installation = python, tmp_path / "config", broker, free_port()
        with home_assistant(*installation) as ha:
            ha.wait_for(ARMED, "on")
            for state in ("off", "on", "off"):
                ha.wait_for(IN_LEFT, state)
                ha.wait_for(MOTION, state)
            entities = ha.ask()
            assert entities.keys() >= {MOTION, IN_LEFT, IN_SKY, ARMED, PROBLEM, IMAGE}
            assert {entity["device"] for entity in entities.values()} == {"Front door"}
            assert entities[IN_SKY]["state"] == "off"
            assert entities[MOTION]["attributes"]["device_class"] == "motion"
            snapshots = (daemon.storage / "snapshots").rglob("*.jpg")
            assert bytes.fromhex(ha.ask(image=IMAGE)) in map(Path.read_bytes, snapshots)

            ha.ask(service="switch.turn_off", data={"entity_id": ARMED})
            daemon.wait_for("armed", armed=False, by="mqtt")
            ha.wait_for(ARMED, "off")

            daemon.reload(config | {"misspelt": 1})
            wait_until(lambda: "config_refused" in ha.ask()[PROBLEM]["attributes"])
            ha.wait_for(PROBLEM, "on")
            daemon.reload(config | zones(left=LEFT, sky=SKY))
            wait_until(lambda: "binary_sensor.front_door_porch_motion" not in ha.ask())

            daemon.kill()
            ha.wait_for(MOTION, "unavailable")
            start_daemon(config | zones(left=LEFT))
            ha.wait_for(ARMED, "off")
            wait_until(lambda: ha.ask().keys() == {MOTION, IN_LEFT, ARMED, PROBLEM, IMAGE})

            broker.stop()
            ha.wait_for(ARMED, "unavailable")
            broker.start()
            ha.wait_for(ARMED, "off")
        with home_assistant(*installation) as ha:
            ha.wait_for(ARMED, "off")
    complaints = capfd.readouterr().err
    assert "mqtt.discovery" not in complaints and "loopback only" not in complaints


def test_it_shows_objects_and_runs_the_manuals_automation(python, tmp_path, start_daemon, model):
    manual = (HERE.parents[1] / "docs/home-assistant.md").read_text()
    automation = yaml.safe_load(re.search(r"```yaml\n(alias.*?)```", manual, re.DOTALL)[1])
    person, vehicle, animal, on_porch, in_street = sensors = [
        f"binary_sensor.front_door_{name}"
        for name in ("person", "vehicle", "animal", "porch_person", "street_person")
    ]
    config = street_and_porch(tmp_path) | {"camera": "Front door", "objects": {"model": model}}
    config["source"]["loop"] = True
    with (
        Broker(tmp_path) as broker,
        home_assistant(python, tmp_path / "config", broker, free_port()) as ha,
    ):
        assert ha.ask(automation=[automation])
        daemon = start_daemon(config | {"mqtt": broker.settings})
        for sensor in vehicle, person, on_porch:
            ha.wait_for(sensor, "on")
        entities = ha.ask()
        assert entities[animal]["state"] == entities[in_street]["state"] == "off"
        assert entities[person]["attributes"]["device_class"] == "occupancy"

        notification = wait_until(lambda: ha.ask(notifications=True))[0]
        pictures = {(daemon.storage / s["path"]).read_bytes(): s for s in daemon.find("snapshot")}
        assert "person" in pictures[bytes.fromhex(notification["jpeg"])]["objects"]

        daemon.request("disarm")
        ha.wait_for(person, "off")
        daemon.reload(daemon.config | {"objects": {"model": tmp_path / "nowhere"}})
        ha.wait_for(person, "unknown")
        daemon.reload(daemon.config | {"objects": {"enabled": False}})
        wait_until(lambda: not ha.ask().keys() & set(sensors))
        assert MOTION in ha.ask()
