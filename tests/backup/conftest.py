import pytest

from stirwatch.outputs.backup import lane
from tests.backup.rig import Camera, Server


@pytest.fixture(autouse=True)
def quick_retries_and_no_real_remotes(monkeypatch, tmp_path):
    monkeypatch.setattr(lane, "FIRST_PAUSE_S", 0.05)
    monkeypatch.setattr(lane, "LONGEST_PAUSE_S", 0.5)
    monkeypatch.setenv("RCLONE_CONFIG", str(tmp_path / "rclone.conf"))


@pytest.fixture
def nas(tmp_path):
    (tmp_path / "nas").mkdir()
    return tmp_path / "nas"


@pytest.fixture
def start_camera(tmp_path):
    cameras = []

    def start(to=None, card="card", **options):
        cameras.append(Camera(tmp_path / card, to, **options))
        return cameras[-1]

    yield start
    for camera in cameras:
        camera.close()


@pytest.fixture(scope="session")
def host_keys(tmp_path_factory):
    """Making them is the slowest part of starting an SFTP server."""
    return tmp_path_factory.mktemp("rclone")


@pytest.fixture(params=["sftp", "webdav"])
def server(request, nas, host_keys):
    """Not yet started."""
    server = Server(request.param, nas, host_keys)
    yield server
    server.stop()
