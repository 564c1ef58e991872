"""`door` and `garden` share a board. `shed` is on another, which door's file names."""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from stirwatch.settings.passwords import hash_password
from tests.cameras.network_camera import NetworkCamera
from tests.support.browser import chromium
from tests.support.daemon import Daemon
from tests.support.site import LEFT, RIGHT, SKY, Site, zones
from tests.support.waiting import wait_until
from tests.web.page.history import ZONE, History
from tests.web.page.visitor import MARKUP, PASSWORD, PATIENCE_MS, SIZES, Visitor

AWKWARD = [sys.executable, str(Path(__file__).with_name("awkward_daemon.py"))]


class Camera(Site):
    def __init__(self, folder, config, exits, password=None, **options):
        self.lens = NetworkCamera("http", fps=8)
        exits.callback(self.lens.stop)
        self.folder, self.password, self._options = folder, password, options
        self.config = {
            "source": {"type": "url", "url": self.lens.url(), "timeout": "20s"},
            "health": {"frozen_after": "4s"},
            "events": {"quiet_gap": "1s", "linger": "1s"},
            "recording": {"pre_roll": "1s", "post_roll": "0s"},
        } | config
        folder.mkdir(exist_ok=True)
        self.start(wait=False)
        exits.callback(lambda: self.daemon.kill())

    def start(self, wait=True):
        self.daemon = Daemon(self.folder, self.config, wait=False, **self._options)
        self._web = self.daemon.config["web"]
        if wait:
            self.wait()

    def wait(self):
        self.daemon.listen()
        super().__init__(self.daemon)
        self.config["web"] = self.config.get("web", {}) | {"port": self.address[1]}

    def ask(self, path, body=None, **options):
        return self.fetch(path, body, password=self.password, **options)

    def restore(self, **web):
        """Puts the file as it was but for these settings of `web`, and in force."""
        reloads = self.daemon.status()["counts"].get("reloads", 0)
        self.daemon.reload(self.config | {"web": self._web | web})
        wait_until(lambda: self.daemon.status()["counts"].get("reloads", 0) > reloads)


@pytest.fixture(scope="package")
def cameras():
    with ExitStack() as exits:
        board, other_board = (
            Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="sw-"))) for _ in range(2)
        )
        garden = Camera(
            board / "garden", {"camera": MARKUP} | zones(**{MARKUP: LEFT}, sky=SKY), exits
        )
        locked = {"camera": "shed", "web": {"password_hash": hash_password("shed's own")}}
        shed = Camera(other_board / "shed", locked, exits, "shed's own", command=AWKWARD)
        history = History(board / "door" / "storage")
        shed.wait()
        web = {
            "password_hash": hash_password(PASSWORD),
            "cameras": {"shed": {"url": shed.url, "password": shed.password}},
        }
        config = {"camera": "door", "web": web} | zones(path=LEFT, porch=RIGHT)
        door = Camera(board / "door", config, exits, PASSWORD, env={"TZ": ZONE})
        door.history = history
        garden.wait()
        door.wait()
        yield door, garden, shed


@pytest.fixture
def door(cameras):
    """Has a password, two zones and a history."""
    return cameras[0]


@pytest.fixture
def garden(cameras):
    """Has no password, and markup for names."""
    return cameras[1]


@pytest.fixture
def shed(cameras):
    """Has a slow card, and a clock that can be put on."""
    return cameras[2]


@pytest.fixture(scope="package")
def visitors():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield {size: Visitor(browser, size) for size in SIZES}


@pytest.fixture
def both(visitors):
    """A phone and a desktop. A script error, a breach of policy or an outside request fails."""
    yield list(visitors.values())
    assert [fault for visitor in visitors.values() for fault in visitor.leave()] == []


@pytest.fixture(params=["phone", pytest.param("desktop", marks=pytest.mark.slow)])
def visitor(request, visitors, both):
    return visitors[request.param]
