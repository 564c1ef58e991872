"""The backup's rules, with a folder as the destination."""

import errno
import shutil
import threading
import time
from pathlib import Path

import pytest

from stirwatch.model import mounts
from stirwatch.model.records import Activity, Armed, Segment
from stirwatch.outputs.backup import backup
from stirwatch.outputs.backup.folder import Folder
from tests.backup.rig import contents
from tests.storage.volumes import tmpfs
from tests.support.waiting import wait_until


@pytest.fixture
def adds(monkeypatch):
    """The names that the folder was asked to add. Those with an ending in `hung` wait."""

    class Adds(list):
        hung, released = (), threading.Event()

    def add(folder, file, name, temporary):
        names.append(name.name)
        if name.name.endswith(names.hung):
            names.released.wait()
        return real(folder, file, name, temporary)

    names, real = Adds(), Folder.add
    monkeypatch.setattr(Folder, "add", add)
    yield names
    names.released.set()


def test_footage_from_before_and_after_it_was_set_up_is_copied(start_camera, nas):
    before = start_camera()
    before.visit()
    before.close()
    camera = start_camera(nas)
    camera.visit()
    camera.wait_until_copied()
    assert contents(nas) == before.expected() | camera.expected()
    assert len(contents(nas)) == 4


def test_a_missing_folder_is_never_made_and_is_caught_up_after_a_restart(start_camera, tmp_path):
    nas = tmp_path / "away"
    first = start_camera(nas)
    first.visit()
    wait_until(lambda: "No such file or directory; files waiting: 2, the oldest" in first.problem())
    first.close()
    second = start_camera(nas)
    wait_until(second.problem)
    assert second.backup.status().files == 2 and second.backup.status().age_s > 0
    assert not nas.exists()
    nas.mkdir()
    second.wait_until_copied()
    assert contents(nas) == first.expected()
    assert [r.ok for r in second.records if r.type == "health"] == [False, True]


def test_nothing_is_written_under_a_mount_point_in_fstab(start_camera, nas, tmp_path, monkeypatch):
    monkeypatch.setattr(mounts, "FSTAB", tmp_path / "fstab")
    mounts.FSTAB.write_text(f"//nas/camera {nas} cifs nofail 0 0\n")
    camera = start_camera(nas)
    camera.visit()
    wait_until(lambda: f"nothing is mounted on {nas}" in camera.problem())
    with tmpfs(nas):
        camera.wait_until_copied()
        assert contents(nas) == camera.expected()
    assert not list(nas.iterdir())


def test_a_disk_that_was_once_mounted_is_waited_for_even_after_a_restart(start_camera, nas):
    with tmpfs(nas):
        first = start_camera(nas)
        first.visit()
        first.wait_until_copied()
    first.visit()
    wait_until(lambda: "nothing is mounted" in first.problem())
    first.close()
    second = start_camera(nas)
    wait_until(lambda: "nothing is mounted" in second.problem())
    assert not list(nas.iterdir())


def test_a_full_disk_gets_no_part_of_a_file_and_a_large_one_blocks_no_other(start_camera, nas):
    with tmpfs(nas, "2m"):
        (nas / "other").write_bytes(bytes(1_500_000))
        camera = start_camera()
        camera.visit()
        _, large = camera.visit(1_000_000)
        camera.close()
        again = start_camera(nas)
        wait_until(lambda: "No space left on device; files waiting: 1," in again.problem())
        assert not list(nas.rglob(Path(large).name))
        (nas / "other").unlink()
        again.wait_until_copied()
        assert contents(nas) == camera.expected()


def test_a_new_snapshot_goes_ahead_of_the_backlog_and_of_a_hung_clip(start_camera, nas, adds):
    old = start_camera()
    visits = [old.visit() for _ in range(5)]
    old.close()
    adds.hung = (".jpg", ".mp4")
    camera = start_camera(nas)
    wait_until(lambda: len(adds) == 2)
    assert sorted(adds) == sorted(Path(path).name for path in visits[-1])
    jpeg, _ = camera.visit()
    adds.released.set()
    camera.wait_until_copied()
    assert [name for name in adds if name.endswith(".jpg")][1] == Path(jpeg).name

    adds.hung, adds.released = (".mp4",), threading.Event()
    camera.visit()
    jpeg, _ = camera.visit()
    wait_until(lambda: list(nas.rglob(Path(jpeg).name)))


def test_a_hung_share_is_reported_and_holds_up_neither_storage_nor_the_exit(
    start_camera, nas, adds, monkeypatch
):
    monkeypatch.setattr(backup, "PICTURES_LATE_S", 0.1)
    monkeypatch.setattr(backup, "_FINISH_AT_EXIT_S", 0.1)
    adds.hung = (".jpg", ".mp4")
    camera = start_camera(nas)
    for _ in range(3):
        camera.visit()
    wait_until(lambda: "the copies are behind; files waiting: 6" in camera.problem())
    wait_until(lambda: len(camera.store.events()) == 3)
    camera.close()


@pytest.mark.parametrize("has_links", [True, False])
def test_two_cameras_with_one_name_and_one_clock_lose_nothing(
    start_camera, nas, monkeypatch, has_links
):
    def refuse(*_):
        raise OSError(errno.EPERM, "as on FAT")

    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    cameras = []
    for card in "ab":
        cameras.append(start_camera(nas, card, now_s=1e9))
        cameras[-1].visit()
        cameras[-1].wait_until_copied()
    first, second = (camera.expected() for camera in cameras)
    assert first.keys() == second.keys()
    assert contents(nas) == first | {name.replace(".", "~2."): second[name] for name in second}


@pytest.mark.parametrize("lost", ["", "events", "state"])
def test_numbers_that_start_again_are_copied_and_nothing_is_copied_twice(start_camera, nas, lost):
    first = start_camera(nas, now_s=1e9)
    for _ in range(3):
        first.visit()
    first.wait_until_copied()
    first.close()
    shutil.rmtree(first.root / lost)
    if lost == "events":
        for file in (first.root / "state").iterdir():
            if file.name != "backup.state":
                file.unlink()
    nas.rename(away := nas.with_name("away"))
    second = start_camera(nas, now_s=1.1e9)
    second.visit()
    second.close()
    away.rename(nas)
    start_camera(nas).wait_until_copied()
    assert contents(nas) == first.expected() | second.expected()


def test_what_the_owner_clears_from_the_destination_stays_away(start_camera, nas):
    first = start_camera(nas)
    first.visit()
    first.wait_until_copied()
    wait_until(lambda: b'"clip.path":[[0,%d]]' % first.records[-1].seq in _ledger(first))
    first.close()
    shutil.rmtree(nas / "yard")
    second = start_camera(nas)
    second.visit()
    second.wait_until_copied()
    assert contents(nas).keys() - second.expected().keys() == set()


def _ledger(camera):
    return camera.store.load_state("backup")


def test_a_new_destination_gets_everything(start_camera, nas, tmp_path):
    first = start_camera(nas)
    first.visit()
    first.wait_until_copied()
    first.close()
    (other := tmp_path / "other").mkdir()
    start_camera(other).wait_until_copied()
    assert contents(other) == first.expected()


def test_what_retention_removes_before_it_was_copied_is_named(start_camera, nas):
    camera = start_camera(nas, storage={"max_size": "1MB", "min_free": "0MB"})
    copied = camera.visit(200_000)
    camera.wait_until_copied()
    nas.rename(away := nas.with_name("away"))
    wait_until(lambda: camera.visit(200_000) and camera.problem())
    for _ in range(6):
        camera.visit(200_000)
    wait_until(camera.missed)
    camera.close()
    gone = {path for path in camera.written if not (camera.root / path).exists()}
    assert set(copied) < gone
    assert camera.missed().keys() == gone - set(copied)
    assert "retention" in camera.missed().values()
    assert camera.drops()["backup_files"] == len(camera.missed())
    away.rename(nas)
    again = start_camera(nas)
    again.wait_until_copied()
    assert len(contents(nas)) == len(camera.written) - len(camera.missed())
    assert not again.missed()


def test_a_file_deleted_by_hand_is_named_unless_that_was_before_the_backup(start_camera, tmp_path):
    before = start_camera()
    _, old = before.visit()
    before.close()
    (before.root / old).unlink()
    camera = start_camera(nas := tmp_path / "nas")
    _, clip = camera.visit()
    (camera.root / clip).unlink()
    nas.mkdir()
    camera.wait_until_copied()
    assert camera.missed() == {clip: "missing"}


@pytest.mark.parametrize("wanted", [False, True])
def test_activity_and_continuous_video_are_copied_only_if_asked(start_camera, nas, wanted):
    camera = start_camera(nas, activity=wanted, continuous=wanted)
    now = camera.bus.publish(Armed(armed=True, by="socket"))
    jpeg, video = (camera.write("activity", now, ending, 99) for ending in (".jpg", ".mp4"))
    camera.bus.publish(Activity(reason="brief", snapshot=jpeg, path=video))
    camera.bus.publish(Activity(reason="brief"))
    camera.bus.publish(Segment(path=camera.write("segments", now, ".mp4", 99)))
    camera.visit()
    camera.wait_until_copied()
    subfolders = sorted(name.split("/")[2] for name in contents(nas) if name.count("/") == 3)
    assert subfolders == ["activity", "activity", "continuous"] * wanted
    assert len(contents(nas)) == 2 + 3 * wanted


def test_an_idle_backup_writes_nothing_and_leaves_the_destination_alone(
    start_camera, nas, monkeypatch
):
    camera = start_camera(nas)
    camera.visit()
    camera.wait_until_copied()
    wait_until(lambda: b'"clip.path":[[0,%d]]' % camera.records[-1].seq in _ledger(camera))
    time.sleep(0.5)
    calls = []
    monkeypatch.setattr(camera.store, "save_state", lambda *call: calls.append(call))
    monkeypatch.setattr(Folder, "_held", lambda *call: calls.append(call))
    for _ in range(10):
        assert not camera.problem()
        time.sleep(0.1)
    assert not calls
