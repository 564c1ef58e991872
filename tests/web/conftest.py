import pytest

from tests.support.site import scene


@pytest.fixture(scope="session")
def walk(tmp_path_factory):
    return scene(tmp_path_factory.mktemp("walk"))
