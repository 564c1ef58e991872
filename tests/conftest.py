import os
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.daemon import Daemon
from tests.support.needs import need

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def footage():
    folder = os.environ.get("STIRWATCH_FOOTAGE")
    need(folder and Path(folder).is_dir(), "the footage folder in $STIRWATCH_FOOTAGE")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def model():
    folder = os.environ.get("STIRWATCH_MODEL")
    need(folder and Path(folder).is_dir(), "the object model's folder in $STIRWATCH_MODEL")
    need(find_spec("ncnn"), "ncnn")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def vtest():
    path = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
    need(path.exists(), "vtest.avi from Debian's opencv-doc")
    return path


@pytest.fixture
def short_dir():
    """For Unix sockets, whose paths may be no longer than 107 bytes."""
    with tempfile.TemporaryDirectory(prefix="sw-") as folder:
        yield Path(folder)


@pytest.fixture
def start_daemon(short_dir):
    """Starts a Daemon. Calls with the same `name` share a folder, as a restart does."""
    daemons = []

    def start(config=None, name="camera", **options):
        folder = short_dir / name
        folder.mkdir(exist_ok=True)
        daemons.append(Daemon(folder, config, **options))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.kill()
