"""The real `stirwatch` process, as a user starts it."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress

import yaml

from stirwatch.outputs.socket.client import ask
from tests.support.waiting import wait_until

# Whether this machine has the object model installed must change no test or benchmark.
os.environ["STIRWATCH_DATA_DIR"] = os.devnull

STIRWATCH = [sys.executable, "-m", "stirwatch"]


def stirwatch(*args, **options):
    """Run a command to its end."""
    command = [*STIRWATCH, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


class Daemon:
    """`config` is laid over a demo source, storage and a socket in `folder`, and a free port.

    A second Daemon on the same folder is a restart. `records` has every record from seq 1.
    """

    def __init__(self, folder, config=None, *, env=None, command=STIRWATCH, wait=True):
        self.folder = folder
        self.config_path = folder / "stirwatch.yaml"
        self.write_config(config or {})
        self.records = []
        self._reader = None
        self._log_path = folder / "daemon.log"
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "run", "--config", str(self.config_path)],
                stdout=log,
                stderr=log,
                env={**os.environ, **(env or {})},
            )
        if wait:
            try:
                self.listen()
            except BaseException:
                self.kill()
                raise

    def write_config(self, config):
        self.config = {"camera": "test", "source": {"type": "demo"}, **config}
        for section, defaults in {
            "storage": {"dir": self.folder / "storage"},
            "socket": {"path": self.folder / "events.sock"},
            "web": {"port": 0},
        }.items():
            self.config[section] = defaults | config.get(section, {})
        self.storage = self.folder / self.config["storage"]["dir"]
        self.socket_path = self.folder / self.config["socket"]["path"]
        plain = json.loads(json.dumps(self.config, default=str))
        self.config_path.write_text(yaml.safe_dump(plain, sort_keys=False))

    def connect(self):
        """A new client socket, once the daemon listens."""

        def attempt():
            assert self.process.poll() is None, f"the daemon has exited:\n{self.log()}"
            client = socket.socket(socket.AF_UNIX)
            if client.connect_ex(str(self.socket_path)) == 0:
                return client
            client.close()

        return wait_until(attempt, what="the socket")

    def listen(self):
        client = self.connect()
        client.sendall(b'{"cmd": "replay", "from_seq": 1}\n')

        def collect():
            with client, client.makefile("rb") as lines, suppress(ConnectionError):
                for line in lines:
                    if line.endswith(b"\n") and "seq" in (record := json.loads(line)):
                        self.records.append(record)

        self._reader = threading.Thread(target=collect, daemon=True)
        self._reader.start()

    def find(self, type, **fields):
        wanted = {"type": type, **fields}.items()
        return [record for record in self.records if wanted <= record.items()]

    def wait_for(self, type, timeout_s=90, **fields):
        """The first record of this type with these fields."""
        try:
            wait_until(lambda: self.find(type, **fields) or not self._reader.is_alive(), timeout_s)
            return self.find(type, **fields)[0]
        except (AssertionError, IndexError):
            raise AssertionError(f"no {type} {fields} in {self.records}\n{self.log()}") from None

    def request(self, cmd, **fields):
        return ask(self.socket_path, cmd, **fields)

    def status(self):
        return self.request("status")["status"]

    def wait_until_watching(self):
        wait_until(lambda: self.status()["state"] in ("watching", "motion"), 120, "detection")

    def reload(self, config=None):
        if config is not None:
            self.write_config(config)
        self.process.send_signal(signal.SIGHUP)

    def log(self):
        return self._log_path.read_text()

    def stored_records(self):
        paths = (self.storage / "events").rglob("*.jsonl")
        lines = (line for path in paths for line in path.read_text().splitlines())
        return sorted(map(json.loads, lines), key=lambda record: record["seq"])

    def wait(self, timeout_s=90):
        """The exit status, once `records` is complete."""
        status = self.process.wait(timeout_s)
        if self._reader:
            self._reader.join(timeout_s)
        return status

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.wait()

    def kill(self):
        return self.stop(signal.SIGKILL)
