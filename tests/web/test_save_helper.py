"""Saving as the installed service does, through systemd's own socket activation."""

import os
import shutil
import subprocess
import sys

import pytest

from stirwatch.settings.loader import load_settings
from stirwatch.settings.save_helper import SOCKET_VARIABLE, save_through
from stirwatch.settings.saving import NotSaved, revision_of
from tests.support.daemon import STIRWATCH
from tests.support.needs import need
from tests.support.site import Site
from tests.support.waiting import wait_until

CHANGE = {"detection": {"sensitivity": 0.7}}


@pytest.fixture
def helper(short_dir):
    """Its socket. It saves into `camera`, as the unit does into /etc/stirwatch."""
    need(shutil.which("systemd-socket-activate"), "systemd-socket-activate")
    address, folder = short_dir / "save.sock", short_dir / "camera"
    folder.mkdir()
    activate = ["systemd-socket-activate", "--accept", "--inetd", "-E", "PYTHONPATH", "-l", address]
    program = [sys.executable, "-m", "stirwatch.settings.save_helper", folder]
    with subprocess.Popen([*activate, *program]) as process:
        wait_until(address.exists)
        yield str(address)
        process.terminate()


def test_a_daemon_that_cannot_write_its_file_saves_through_the_helper(
    helper, short_dir, start_daemon, walk
):
    can_mount = subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode == 0
    if not can_mount:
        pytest.skip("needs mount namespaces; `make test-systemd` checks the real sandbox")
    read_only = f'mount --bind -o ro {short_dir}/camera {short_dir}/camera && exec "$@"'
    command = ["unshare", "-rm", "sh", "-c", read_only, "sh", *STIRWATCH]
    elsewhere = {"storage": {"dir": short_dir / "storage"}, "socket": {"path": short_dir / "s"}}
    daemon = start_daemon(walk | elsewhere, command=command, env={SOCKET_VARIABLE: helper})
    with pytest.raises(OSError, match="Read-only"):
        os.mkdir(f"/proc/{daemon.process.pid}/root{daemon.folder}/new")  # noqa: PTH102
    assert Site(daemon).fetch("/api/settings", CHANGE, method="PATCH").status == 200
    assert load_settings(daemon.config_path).detection.sensitivity == 0.7
    assert daemon.status()["counts"]["reloads"] == 1


def test_the_helper_holds_any_caller_to_the_allow_list_and_to_its_folder(helper, short_dir):
    inside, outside = short_dir / "camera/a.yaml", short_dir / "b.yaml"
    other_kind = inside.with_suffix(".conf")
    for path, changes, cause in [
        (inside, {"hooks": {"a": {"command": ["true"]}}}, "forbidden"),
        (outside, CHANGE, "failed"),
        (other_kind, CHANGE, "invalid"),
    ]:
        path.write_text("camera: a\n")
        with pytest.raises(NotSaved) as refusal:
            save_through(helper, path, changes, revision_of(path))
        assert refusal.value.cause == cause and path.read_text() == "camera: a\n"


def test_a_missing_helper_is_named(short_dir):
    with pytest.raises(NotSaved, match="journalctl"):
        save_through(str(short_dir / "none"), short_dir / "a.yaml", CHANGE, "")
