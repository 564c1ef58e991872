import pytest

from tests.support.broker import Broker
from tests.support.receiver import receiver
from tests.support.site import scene


@pytest.fixture(scope="session")
def walk(tmp_path_factory):
    return scene(tmp_path_factory.mktemp("walk"))


@pytest.fixture(scope="session")
def still(tmp_path_factory):
    """Events come only from triggers."""
    return scene(tmp_path_factory.mktemp("still"), walks=(), duration_s=3, size=(160, 120))


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as broker:
        yield broker


@pytest.fixture
def server():
    with receiver() as server:
        yield server
