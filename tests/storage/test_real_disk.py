"""The real process on ext4 in an image file, which can really be frozen, or lose its power."""

import shutil
import time

import pytest

from tests.recording.films import FPS, film, playing, still
from tests.recording.numbered import unbroken
from tests.recording.rig import PATHS
from tests.storage.invariants import check_folder
from tests.storage.volumes import mounted, run
from tests.support.needs import need
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("path", PATHS)]


def on_loop(image, folder):
    return mounted(folder, "-o", "loop", image, what="an ext4 image")


@pytest.fixture
def image(tmp_path):
    need(shutil.which("mkfs.ext4") and shutil.which("fsfreeze"), "mkfs.ext4 and fsfreeze")
    run("mkfs.ext4", "-q", tmp_path / "card.img", "64M")
    return tmp_path / "card.img"


def watching(start_daemon, video, disk):
    daemon = start_daemon(playing(video, storage={"dir": disk / "cam"}, events={"quiet_gap": "1h"}))
    daemon.wait_until_watching()
    return daemon


def test_a_frozen_disk(start_daemon, tmp_path, image, path):
    with on_loop(image, tmp_path / "card") as disk:
        daemon = watching(start_daemon, film(tmp_path, path, still(60)), disk)
        run("fsfreeze", "--freeze", disk)
        try:
            daemon.request("trigger", duration_s=600)
            daemon.wait_for("motion_start")
            assert "stopped answering" in daemon.wait_for("health", problem="storage")["detail"]
            assert daemon.status()["analysis_fps"] > 5
        finally:
            run("fsfreeze", "--unfreeze", disk)
        daemon.wait_for("health", problem="storage", ok=True)
        assert daemon.stop() == 0
        records, clips = check_folder(disk / "cam")
    (clip,) = clips.values()
    assert records == daemon.records and unbroken(clip.numbers[:-3]) and clip.duration_s > 7


def test_a_power_cut(start_daemon, tmp_path, image, path):
    """A copy of the image has only what ext4 had sent to its device."""
    video = film(tmp_path, path, still(60))
    with on_loop(image, tmp_path / "card") as disk:
        daemon = watching(start_daemon, video, disk)
        daemon.request("trigger", duration_s=600)
        time.sleep(4.3)
        frames = wait_until(lambda: daemon.status()["counts"]["frames"])
        daemon.kill()
        run("cp", "--sparse=always", image, tmp_path / "cut.img")
    with on_loop(tmp_path / "cut.img", tmp_path / "card") as disk:
        again = watching(start_daemon, video, disk)
        assert again.stop() == 0
        records, clips = check_folder(disk / "cam")
    (clip,) = clips.values()
    assert records[: len(daemon.records)] == daemon.records
    assert clip.numbers[-1] >= frames - 2 * FPS
