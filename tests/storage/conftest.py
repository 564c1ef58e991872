import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def in_memory():
    """A folder where syncs cost nothing, for the tests that make thousands."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)
