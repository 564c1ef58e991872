import shutil
import subprocess

import pytest

from tests.system import debian


@pytest.fixture
def trixie(tmp_path):
    """A Trixie tree to spoil, with the project and its wheels in /share."""
    root = tmp_path / "root"
    subprocess.run(["cp", "-a", "--reflink=auto", debian.tree("trixie"), root], check=True)
    debian.fill_share(root / "share")
    yield root
    shutil.rmtree(root)
