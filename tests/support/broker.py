"""Real Mosquitto on loopback, and a client that notes what it hears."""

import os
import shutil
import socket
import subprocess
import threading

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.needs import need
from tests.support.waiting import wait_until

LOOPBACK = "127.0.0.1"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


class Broker:
    """Keeps nothing over a restart."""

    def __init__(self, folder, extra_lines=()):
        self._program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        need(self._program, "mosquitto")
        self.port = free_port()
        self.settings = {"host": LOOPBACK, "port": self.port}
        self._config = folder / "mosquitto.conf"
        lines = [
            "per_listener_settings true",
            "user root",  # as root it would become a user who can't read the test's folder
            "set_tcp_nodelay true",
            f"log_dest file {folder / 'mosquitto.log'}",
            f"listener {self.port} {LOOPBACK}",
            "allow_anonymous true",
            *extra_lines,
        ]
        self._config.write_text("\n".join(lines) + "\n")
        self._listeners = []
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.process = subprocess.Popen([self._program, "-c", self._config])
        wait_until(self._answers)

    def stop(self):
        while self._listeners:
            self._listeners.pop().close()
        self.process.kill()
        self.process.wait()

    def listen(self, on_message=None):
        self._listeners.append(Listener(self.port, on_message))
        return self._listeners[-1]

    def _answers(self):
        assert self.process.poll() is None, "mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0


class Listener:
    def __init__(self, port, on_message=None):
        self.messages = []
        subscribed = threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, message: (on_message or self.messages.append)(message)
        client.connect(LOOPBACK, port)
        client.loop_start()
        assert subscribed.wait(30)

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)

    def payloads(self, topic):
        return [message.payload for message in self.messages if message.topic == topic]

    def latest(self, topic):
        return wait_until(lambda: self.payloads(topic))[-1]

    def wait_for(self, topic, payload):
        wait_until(lambda: self.payloads(topic)[-1:] == [payload])
