import pytest

from tests.support.street import street_and_porch


@pytest.fixture(scope="session")
def street(tmp_path_factory, model):
    return street_and_porch(tmp_path_factory.mktemp("street")) | {"objects": {"model": model}}
