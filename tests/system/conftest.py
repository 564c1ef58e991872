import shutil
import subprocess

import pytest

from tests.system import debian


def spare_tree(tmp_path, name, python):
    """A tree to spoil, with the project and its wheels in /share."""
    root = tmp_path / "root"
    subprocess.run(["cp", "-a", "--reflink=auto", debian.tree(name), root], check=True)
    debian.fill_share(root / "share", python)
    yield root
    shutil.rmtree(root)


@pytest.fixture
def trixie(tmp_path):
    yield from spare_tree(tmp_path, "trixie", "3.13")


@pytest.fixture
def bookworm(tmp_path):
    yield from spare_tree(tmp_path, "bookworm", "3.11")
