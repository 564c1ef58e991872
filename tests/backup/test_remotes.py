"""Real rclone, against its own SFTP and WebDAV servers."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from stirwatch.outputs.backup import backup, rclone
from tests.backup.rig import PASSWORD, children, contents
from tests.storage.volumes import tmpfs
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    "server", ["sftp", pytest.param("webdav", marks=pytest.mark.slow)], indirect=True
)
def test_an_outage_and_a_full_disk_end_with_every_file_there_once(start_camera, server, nas):
    Path(os.environ["RCLONE_CONFIG"]).write_text(server.config)
    with tmpfs(nas, "2m"):
        (nas / "other").write_bytes(bytes(1_500_000))
        camera = start_camera("nas:home/cameras", early_video=False)
        _, clip = camera.visit(1_000_000)
        wait_until(lambda: "connection refused; files waiting: 2" in camera.problem())
        server.start()
        wait_until(lambda: "rclone copyto failed" in camera.problem())
        wait_until(lambda: "files waiting: 1" in camera.problem())
        assert not list(nas.rglob(Path(clip).name))
        (nas / "other").unlink()
        camera.wait_until_copied()
        assert contents(nas) == camera.expected("home/cameras/yard")
        server.stop()


@pytest.mark.parametrize(
    "server", [pytest.param("sftp", marks=pytest.mark.slow), "webdav"], indirect=True
)
def test_an_upload_that_is_cut_off_never_has_its_name_and_is_cleared_away(
    start_camera, server, nas, monkeypatch
):
    monkeypatch.setattr(backup, "_FINISH_AT_EXIT_S", 0.0)
    server.start()
    (nas / ".stirwatch-another-video-0.part").write_bytes(b"another camera's")
    monkeypatch.setenv("RCLONE_BWLIMIT", "100k")
    first = start_camera(server.to, early_video=False)
    _, clip = first.visit(8_000_000)
    wait_until(lambda: len(list(nas.glob(".stirwatch-*-video-*"))) == 2, what="the upload")
    commands = "".join(text for text in children().values() if "\0serve\0" not in text)
    assert "copyto" in commands and server.obscured not in commands
    server.stop()  # first, so that it can't tidy up
    first.close()
    wait_until(
        lambda: not any("copyto" in text for text in children().values()), what="rclone to end"
    )
    assert not list(nas.rglob(Path(clip).name))
    monkeypatch.delenv("RCLONE_BWLIMIT")
    server.start()
    start_camera(server.to, early_video=False).wait_until_copied()
    others = {".stirwatch-another-video-0.part": b"another camera's"}
    assert contents(nas) == first.expected() | others


@pytest.mark.parametrize(
    ("server", "disabled"), [("sftp", ""), ("webdav", "Move")], indirect=["server"]
)
def test_nothing_is_overwritten_and_nothing_arrives_twice(
    start_camera, server, nas, monkeypatch, disabled
):
    monkeypatch.setenv("RCLONE_DISABLE", disabled)  # without Move, a remote is like a bucket
    server.start()
    first, second = (start_camera(server.to, card, now_s=1e9, early_video=False) for card in "ab")
    for camera in first, second:
        camera.visit()
        camera.wait_until_copied()
    second.close()
    (second.root / "state/backup.state").unlink()
    start_camera(server.to, "b", early_video=False).wait_until_copied()
    namesakes = {name.replace(".", "~2."): data for name, data in second.expected().items()}
    assert contents(nas) == first.expected() | namesakes


@pytest.mark.parametrize("server", ["webdav"], indirect=True)
def test_a_server_that_hangs_is_given_up_on_and_tried_again(start_camera, server, nas, monkeypatch):
    server.start()
    server.freeze()
    with monkeypatch.context() as patch:
        patch.setattr(rclone, "_SILENCE_S", 0.1)
        camera = start_camera(server.to, early_video=False)
        camera.visit()
        wait_until(lambda: "does not answer" in camera.problem())
    server.thaw()
    camera.wait_until_copied()
    assert contents(nas) == camera.expected()


def test_a_refused_login_is_explained_without_the_password(start_camera, server, caplog):
    server.start()
    camera = start_camera(server.to.replace("'camera'", "'nobody'"), early_video=False)
    cause = {"sftp": "unable to authenticate", "webdav": "401 Unauthorized"}[server.protocol]
    wait_until(lambda: cause in camera.problem())
    camera.close()
    everything = caplog.text.encode() + b"".join(contents(camera.root).values())
    assert cause.encode() in everything
    assert server.obscured.encode() not in everything and PASSWORD.encode() not in everything


@pytest.mark.parametrize(
    ("to", "cause"),
    [
        ("typo:camera", "didn't find section in config file"),
        (f":webdav,url='http://127.0.0.1:1',pass={PASSWORD}:", "is it obscured?"),
        (f":webdav,pass='{PASSWORD}:", "status 1"),
    ],
)
def test_a_mistaken_remote_is_a_problem_that_quotes_none_of_it(start_camera, to, cause):
    problem = wait_until(start_camera(to, early_video=False).problem)
    assert cause in problem and PASSWORD not in problem


def test_without_rclone_the_problem_says_how_to_get_it(start_camera, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "apt install rclone" in wait_until(start_camera("nas:").problem)


@pytest.mark.slow
@pytest.mark.parametrize("server", ["webdav"], indirect=True)
def test_an_upload_ends_with_a_daemon_that_is_killed_and_its_remains_go_once_unlocked(
    start_camera, server, nas, tmp_path
):
    server.start()
    code = "import sys, time, pathlib, tests.backup.rig as rig\n"
    code += (
        "rig.Camera(pathlib.Path(sys.argv[1]), sys.argv[2], early_video=False).visit(9_000_000)\n"
    )
    code += "time.sleep(300)"
    slowly = os.environ | {"RCLONE_BWLIMIT": "20k"}
    daemon = subprocess.Popen(
        [sys.executable, "-c", code, tmp_path / "card", server.to], env=slowly
    )
    try:
        wait_until(lambda: list(nas.glob(".stirwatch-*-video-*")), what="the upload")
        (upload,) = (pid for pid, text in children(daemon.pid).items() if "-video-" in text)
        os.kill(int(upload), signal.SIGSTOP)  # so the server keeps the file locked
    finally:
        daemon.kill()
        daemon.wait()
    try:
        start_camera(server.to, early_video=False).wait_until_copied()
        assert len(list(nas.glob(".stirwatch-*-video-*"))) == 1
    finally:
        os.kill(int(upload), signal.SIGCONT)
    wait_until(lambda: not list(nas.glob(".stirwatch-*-video-*")), what="the remains to go")
