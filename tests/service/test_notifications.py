"""What the daemon tells systemd, heard on a socket of the test's own."""

import os
import socket
from contextlib import suppress
from importlib.util import find_spec

import pytest

from tests.cameras.network_camera import NetworkCamera
from tests.support.needs import need
from tests.support.videos import walker_frames, write_video
from tests.support.waiting import wait_until


class Manager:
    def __init__(self, listener):
        self._listener = listener
        self.environment = {"NOTIFY_SOCKET": listener.getsockname(), "WATCHDOG_USEC": "400000"}
        self.heard = []

    def lines(self):
        with suppress(BlockingIOError):
            while True:
                self.heard += self._listener.recv(4096).decode().split("\n")
        return self.heard

    def wait_for(self, start, count=1):
        wait_until(
            lambda: sum(line.startswith(start) for line in self.lines()) >= count, 120, start
        )


@pytest.fixture
def manager(short_dir):
    need(find_spec("systemd"), "systemd-python, from the pi extra")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(short_dir / "notify"))
        listener.setblocking(False)
        yield Manager(listener)


def test_ready_only_with_pictures_then_reload_and_stop(manager, start_daemon):
    camera = NetworkCamera("http")
    camera.stop()
    daemon = start_daemon({"source": {"type": "url", "url": camera.url()}}, env=manager.environment)
    manager.wait_for("STATUS=Waiting for the camera; events: 0; camera_lost: the camera at http")
    manager.wait_for("EXTEND_TIMEOUT_USEC", 3)
    assert "READY=1" not in manager.lines()
    camera.start()
    try:
        manager.wait_for("READY=1")
        manager.wait_for("STATUS=Watching; 320x240 at ")
        daemon.request("disarm")
        manager.wait_for("STATUS=Watching (disarmed)")
        daemon.reload()
        manager.wait_for("READY=1", 2)
        daemon.process.terminate()
        manager.wait_for("STOPPING=1")
        assert daemon.wait() == 0
    finally:
        camera.stop()
    steps = [line for line in manager.lines() if line.startswith(("RE", "STOP"))]
    assert steps == ["READY=1", "RELOADING=1", "READY=1", "STOPPING=1"]


def test_the_watchdog_starves_when_only_the_pipeline_hangs(manager, start_daemon, tmp_path):
    video = write_video(tmp_path / "loop.mp4", walker_frames(1))
    source = {"type": "file", "path": video, "loop": True}
    daemon = start_daemon({"source": source}, env=manager.environment)
    manager.wait_for("WATCHDOG=1", 3)
    os.mkfifo(tmp_path / "trap")
    (tmp_path / "trap").replace(video)  # opening it for the next round blocks for ever

    rounds = []

    def has_stood_still():
        """Each change of the status line shows that the notifier itself still runs."""
        manager.lines().clear()
        daemon.request("arm" if len(rounds) % 2 else "disarm")
        manager.wait_for("STATUS=")
        rounds.append((daemon.status()["counts"]["frames"], "WATCHDOG=1" in manager.lines()))
        return len(rounds) > 10 and rounds[-10][0] == rounds[-1][0]

    wait_until(has_stood_still)
    assert not any(fed for _, fed in rounds[-5:])
