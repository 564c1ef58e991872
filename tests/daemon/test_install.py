"""The committed tree, installed outside the checkout in the two ways that users do."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.daemon.test_run import motion

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_scan_and_run_agree(tmp_path, start_daemon, footage, vtest, way):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout

    pip, installed = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/stirwatch"
    requirement = f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", "venv")
    if way == "wheel":
        run(pip, "wheel", "--quiet", "--no-deps", requirement)
        (requirement,) = tmp_path.glob("*.whl")
    run(pip, "install", "--quiet", requirement)

    videos = {"office": footage / "cdnet-office/video.mkv", "vtest": vtest}
    daemons = {
        name: start_daemon({"source": {"type": "file", "path": path}}, name, command=[installed])
        for name, path in videos.items()
    }
    for name, daemon in daemons.items():
        scanned = run(installed, "scan", videos[name], "--json", "--config", daemon.config_path)
        assert daemon.wait(300) == 0
        assert motion(daemon.records) == motion(map(json.loads, scanned.splitlines())) != []
        assert daemon.records == daemon.stored_records()
