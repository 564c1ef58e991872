import threading
from importlib.machinery import PathFinder
from types import SimpleNamespace

import pytest

from stirwatch.camera.camera import Camera
from stirwatch.model.errors import SourceError
from stirwatch.model.video import Frame
from tests.cameras.network_camera import NetworkCamera
from tests.cameras.standin import board as standin_board
from tests.support.needs import need
from tests.support.parts import Parts
from tests.support.waiting import wait_until


class Reader(Parts):
    """Reads the camera as the daemon would, and keeps everything."""

    def __init__(self, config_text):
        super().__init__(config_text)
        self.records, self.items, self.packets, self.error = [], [], [], None
        self.going = threading.Event()
        self.going.set()
        self.bus.subscribe(self.records.append)
        recording = SimpleNamespace(add=self.packets.append, end_stream=lambda is_sub: None)
        self.camera = Camera(
            self.settings, self.clock, self.problems, self.stats, recording, lambda: 0, lambda: True
        )
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def _read(self):
        try:
            for item in self.camera.frames():
                self.items.append(item)
                self.going.wait()
        except SourceError as error:
            self.error = str(error)

    def frames(self):
        return [item for item in self.items if isinstance(item, Frame)]

    def wait_for_frames(self, count=3):
        wanted = len(self.frames()) + count
        wait_until(lambda: len(self.frames()) >= wanted or self.error)
        assert self.error is None
        return self.frames()

    def wait_for_health(self, *oks):
        wait_until(lambda: len(self.records) >= len(oks))
        assert [(each.problem, each.ok) for each in self.records] == [
            ("camera_lost", ok) for ok in oks
        ]

    def failure(self):
        return wait_until(lambda: self.error)

    def stop(self):
        self.camera.stop()
        self.going.set()
        self._thread.join(30)
        assert not self._thread.is_alive()


@pytest.fixture
def read():
    readers = []

    def start(source, rest=""):
        readers.append(Reader(f"source: {{{source}}}\n{rest}"))
        return readers[-1]

    yield start
    for reader in readers:
        reader.stop()
    wait_until(lambda: "camera" not in [thread.name for thread in threading.enumerate()])


@pytest.fixture
def board(tmp_path, monkeypatch):
    """Name it before `read`, so that it outlasts the camera."""
    need(PathFinder.find_spec("picamera2"), "picamera2, from the pi extra")
    monkeypatch.setenv(standin_board.STATE_VARIABLE, str(tmp_path / "board.json"))
    standin_board.set_state()
    standin_board.install()
    return standin_board


@pytest.fixture(params=["http", "rtsp"])
def server(request):
    camera = NetworkCamera(request.param)
    yield camera
    camera.stop()
