"""The real daemon against real Mosquitto."""

import asyncio
import json
import shutil
import signal
import socket
import subprocess

import pytest

from stirwatch.model.errors import ConfigError
from stirwatch.model.records import MotionEnd, MotionStart
from stirwatch.outputs.mqtt.publisher import MqttPublisher
from stirwatch.settings.loader import parse_settings
from tests.support.broker import LOOPBACK, Broker, free_port
from tests.support.certificates import self_signed
from tests.support.needs import need
from tests.support.parts import Parts
from tests.support.site import LEFT, RIGHT, SKY, zones
from tests.support.waiting import wait_until

BASE = "stirwatch/test"
DISCOVERY = "homeassistant/device/test/config"


def records_heard(heard):
    return [json.loads(m.payload) for m in heard.messages if m.topic.startswith(f"{BASE}/records/")]


def restart_ahead_of(daemon, broker):
    """Starts the broker, and is listening to it before the daemon can reconnect."""
    daemon.process.send_signal(signal.SIGSTOP)
    broker.start()
    heard = broker.listen()
    daemon.process.send_signal(signal.SIGCONT)
    return heard


def test_motion_zones_snapshot_and_every_record_arrive(start_daemon, broker, walk):
    heard = broker.listen()
    daemon = start_daemon(walk | zones(left=LEFT, right=RIGHT, sky=SKY) | {"mqtt": broker.settings})
    daemon.wait_for("clip")
    assert daemon.stop() == 0
    heard.wait_for(f"{BASE}/availability", b"offline")
    for topic in ("motion", "zones/left", "zones/right"):
        assert heard.payloads(f"{BASE}/{topic}")[:3] == [b"OFF", b"ON", b"OFF"]
    assert heard.payloads(f"{BASE}/zones/sky") == [b"OFF"]
    wait_until(lambda: records_heard(heard) == daemon.stored_records())
    snapshot = (daemon.storage / daemon.find("snapshot")[-1]["path"]).read_bytes()
    assert broker.listen().latest(f"{BASE}/snapshot") == snapshot


def test_motion_does_not_blink_at_max_length_nor_stay_on_after_it(broker):
    parts, heard = Parts(f"camera: test\nmqtt: {broker.settings}"), broker.listen()

    async def scenario():
        mqtt = MqttPublisher(parts.settings, parts.arming, parts.problems, parts.stats)
        mqtt.reconfigure(parts.settings)
        parts.bus.subscribe(mqtt.on_record)
        mqtt.connect()
        await asyncio.to_thread(heard.wait_for, f"{BASE}/motion", b"OFF")
        for _ in range(2):
            start = parts.bus.publish(MotionStart())
            parts.bus.publish(MotionEnd(event=999, reason="interrupted"))  # an earlier run's
            parts.bus.publish(MotionEnd(event=start.event, reason="max_length"))
        await asyncio.to_thread(wait_until, lambda: len(heard.payloads(f"{BASE}/motion")) > 2)
        await mqtt.close()

    asyncio.run(scenario())
    heard.wait_for(f"{BASE}/availability", b"offline")
    assert heard.payloads(f"{BASE}/motion") == [b"OFF", b"ON", b"OFF"]


def test_arming_goes_both_ways_but_a_retained_command_is_stale(start_daemon, broker, still):
    heard = broker.listen()
    heard.publish(f"{BASE}/armed/set", "OFF", retain=True)
    daemon = start_daemon(still | {"mqtt": broker.settings})
    wait_until(lambda: "ignored the retained" in daemon.log())
    heard.publish(f"{BASE}/armed/set", b"\xffmaybe")
    wait_until(lambda: "takes ON or OFF" in daemon.log())
    assert daemon.status()["armed"]
    heard.publish(f"{BASE}/armed/set", "off\n")
    daemon.wait_for("armed", armed=False, by="mqtt")
    daemon.request("arm")
    wait_until(lambda: heard.payloads(f"{BASE}/armed") == [b"ON", b"OFF", b"ON"])


def test_the_birth_message_brings_everything_again_and_a_kill_the_will(start_daemon, broker, still):
    heard = broker.listen()
    daemon = start_daemon(still | {"mqtt": broker.settings})
    heard.wait_for(f"{BASE}/availability", b"online")
    heard.messages.clear()
    heard.publish("homeassistant/status", "online")
    assert json.loads(heard.latest(DISCOVERY))["device"]["name"] == "test"
    heard.wait_for(f"{BASE}/armed", b"ON")
    daemon.kill()
    broker.listen().wait_for(f"{BASE}/availability", b"offline")


def test_zones_removed_by_a_reload_or_a_restart_are_withdrawn(start_daemon, broker, still):
    config, heard = still | {"mqtt": broker.settings}, broker.listen()

    def wait_until_withdrawn(zone):
        def entities():
            payloads = map(json.loads, heard.payloads(DISCOVERY)[-2:])
            return [payload["components"].get(f"zone_{zone}") for payload in payloads]

        wait_until(lambda: entities() == [{"platform": "binary_sensor"}, None])
        heard.wait_for(f"{BASE}/zones/{zone}", b"")

    daemon = start_daemon(config | zones(left=LEFT, right=RIGHT, sky=SKY))
    heard.wait_for(f"{BASE}/zones/sky", b"OFF")
    daemon.reload(config | zones(left=LEFT, right=RIGHT))
    wait_until_withdrawn("sky")
    daemon.stop()
    start_daemon(config | zones(left=LEFT))
    wait_until_withdrawn("right")


def test_the_backlog_keeps_the_newest_records_and_counts_the_rest(start_daemon, broker, still):
    broker.stop()
    daemon = start_daemon(still | {"mqtt": broker.settings | {"backlog": 5}})
    for _ in range(10):
        daemon.request("disarm")
        daemon.request("arm")
    assert "refused" in daemon.wait_for("health", problem="mqtt", ok=False)["detail"]
    heard = restart_ahead_of(daemon, broker)
    last = daemon.wait_for("health", problem="mqtt", ok=True)["seq"]
    wait_until(lambda: last in [record["seq"] for record in records_heard(heard)])
    seqs = [record["seq"] for record in records_heard(heard)]
    assert seqs[:6] == list(range(last - 5, last + 1))
    assert daemon.status()["drops"]["mqtt_messages"] == last - 6


def test_a_broker_that_freezes_and_dies_leaves_no_stale_state(start_daemon, broker, still):
    daemon = start_daemon(still | {"mqtt": broker.settings})
    broker.listen().wait_for(f"{BASE}/availability", b"online")
    broker.process.send_signal(signal.SIGSTOP)
    for command in ["arm", "disarm"] * 30:
        daemon.request(command)
    broker.process.kill()
    broker.stop()
    heard = restart_ahead_of(daemon, broker)
    changes = wait_until(lambda: len(daemon.find("armed")) == 59 and daemon.find("armed"))
    wait_until(lambda: [r for r in records_heard(heard) if r["type"] == "armed"] == changes)
    assert broker.listen().latest(f"{BASE}/armed") == b"OFF"


def test_restarts_a_hanging_hook_and_a_deaf_client(start_daemon, broker, walk):
    hook = {"records": ["armed", "motion_start"], "command": ["sleep", "60"], "timeout": "50s"}
    config = walk | {"mqtt": broker.settings, "hooks": {"hangs": hook}}
    daemon, heard = start_daemon(config), broker.listen()
    heard.wait_for(f"{BASE}/availability", b"online")
    heard.publish(f"{BASE}/armed/set", "OFF")
    daemon.wait_for("armed", armed=False)
    assert daemon.stop() == 0
    heard.wait_for(f"{BASE}/availability", b"offline")

    daemon = start_daemon(config)
    heard.wait_for(f"{BASE}/availability", b"online")
    assert not daemon.status()["armed"]
    assert heard.payloads(f"{BASE}/armed") == [b"ON", b"OFF", b"OFF"]

    with daemon.connect() as deaf:
        deaf.sendall(b'{"cmd": "masks"}\n')
        broker.stop()
        daemon.request("arm")
        armed_at = daemon.wait_for("armed", armed=True)["seq"]
        wait_until(lambda: [end for end in daemon.find("motion_end") if end["seq"] > armed_at])
        broker.start()
        heard = broker.listen()
        assert {"motion", "armed"} <= json.loads(heard.latest(DISCOVERY))["components"].keys()
        heard.wait_for(f"{BASE}/availability", b"online")
        heard.wait_for(f"{BASE}/armed", b"ON")
        heard.wait_for(f"{BASE}/motion", b"ON")
        assert daemon.stop() == 0


def test_three_daemons_share_a_broker_even_unnamed(start_daemon, broker, still):
    heard = broker.listen()
    names = [socket.gethostname(), socket.gethostname(), "a/+/#"]
    daemons = [
        start_daemon(still | {"mqtt": broker.settings, "camera": name}, name=f"camera{index}")
        for index, name in enumerate(names)
    ]

    def devices():
        return {m.payload for m in heard.messages if m.topic.startswith("homeassistant/device/")}

    wait_until(lambda: len(devices()) == 3)
    announced = [json.loads(payload)["components"] for payload in devices()]
    assert len({entity["unique_id"] for each in announced for entity in each.values()}) == 12
    for disarmed, entities in enumerate(announced, 1):
        heard.publish(entities["armed"]["command_topic"], "OFF")
        heard.wait_for(entities["armed"]["state_topic"], b"OFF")
        assert sum(not daemon.status()["armed"] for daemon in daemons) == disarmed
    assert b"offline" not in [message.payload for message in heard.messages]


def test_two_cameras_of_one_name_are_reported(start_daemon, broker, still):
    first = start_daemon(still | {"mqtt": broker.settings})
    heard = broker.listen()
    heard.wait_for(f"{BASE}/availability", b"online")
    start_daemon(still | {"mqtt": broker.settings}, name="copy")
    first.wait_for("health", problem="mqtt_clash", ok=False)
    # Both write these topics, so either may have the last word.
    wait_until(lambda: b"ON" in heard.payloads(f"{BASE}/problem"))
    assert any("mqtt_clash" in json.loads(health) for health in heard.payloads(f"{BASE}/health"))


def test_tls_and_a_password(start_daemon, still, tmp_path):
    need(shutil.which("mosquitto_passwd"), "mosquitto")
    port = free_port()
    self_signed(tmp_path, LOOPBACK)
    add_user = ["mosquitto_passwd", "-b", "-c", "users", "camera", "0123"]
    subprocess.run(add_user, cwd=tmp_path, check=True, capture_output=True)
    files = {"certfile": "cert.pem", "keyfile": "key.pem", "password_file": "users"}
    lines = [f"listener {port} {LOOPBACK}", *(f"{key} {tmp_path / f}" for key, f in files.items())]
    mqtt = {"port": port, "tls": True, "username": "camera", "password": "0123"}
    trusting = mqtt | {"ca_file": tmp_path / "cert.pem"}
    with Broker(tmp_path, lines) as broker:
        doubter = start_daemon(still | {"mqtt": mqtt}, name="doubter")
        wrong = start_daemon(still | {"mqtt": trusting | {"password": "s3cret"}}, name="wrong")
        start_daemon(still | {"mqtt": trusting})
        broker.listen().wait_for(f"{BASE}/availability", b"online")
        assert "refused the login" in wrong.wait_for("health", problem="mqtt")["detail"]
        assert "certificate" in doubter.wait_for("health", problem="mqtt")["detail"]
        assert "s3cret" not in wrong.log()


@pytest.mark.parametrize(
    ("mqtt", "cause"),
    [
        ("{host: 'mqtt://broker'}", "only a name"),
        ("{host: 'broker:1883'}", "only a name"),
        ("{prefix: 'a/#'}", "prefix"),
        ("{id: a/b}", "letters"),
        ("{password: x}", "username"),
        ("{tls: true, ca_file: missing.pem}", "does not exist"),
    ],
)
def test_bad_settings_name_their_cause(mqtt, cause):
    with pytest.raises(ConfigError, match=cause):
        parse_settings(f"mqtt: {mqtt}")
