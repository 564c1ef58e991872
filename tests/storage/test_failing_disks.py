"""Disks that fill, turn read-only, hang or go away. Apart from the hang, they really do."""

import os
import shutil
import threading
import time

import pytest

from stirwatch.model.errors import StirwatchError
from stirwatch.recording import encoder
from stirwatch.storage import monitor, store, volume, waiting
from tests.recording.numbered import play, unbroken
from tests.recording.rig import PATHS, Rig, logged, stored_files
from tests.storage.invariants import check_folder
from tests.storage.volumes import fill, free_bytes, mounted, remount, run, tmpfs
from tests.support.waiting import wait_until

both_paths = pytest.mark.parametrize("path", PATHS)
HEAVY = {"size": (320, 240), "noise": 90, "recording": {"crf": 15}}


@pytest.fixture(autouse=True)
def _quick_monitor(monkeypatch):
    monkeypatch.setattr(monitor, "_LOOK_EVERY_S", 0.05)
    monkeypatch.setattr(store, "_RETRY_AFTER_S", 0.05)
    monkeypatch.setattr(store, "_LOOK_EVERY_S", 0.1)


@pytest.fixture
def disk(tmp_path):
    with tmpfs(tmp_path / "disk") as folder:
        yield folder


def rig_on(disk, path="packets", **options):
    return Rig(disk / "cam", path, socket={"path": str(disk.parent / "s.sock")}, **options)


@both_paths
def test_100_mb_of_events_on_a_20_mb_volume(disk, path, monkeypatch):
    monkeypatch.setattr(encoder, "_MAX_BITS_A_PIXEL", 4)
    with rig_on(disk, path, **HEAVY) as rig:
        foreign = rig.root / "clips" / time.strftime("%F") / "00-00-00_1.mp4"
        foreign.parent.mkdir()
        foreign.write_bytes(b"not ours" * 200_000)
        rig.feed(3)
        events, least_free = [], free_bytes(disk)
        while sum(clip["size_bytes"] for clip in rig.find("clip")) < 100 * 10**6:
            events.append(rig.event(1))
            least_free = min(least_free, free_bytes(disk))
            assert rig.find("clip", event=events[-1])[-1]["path"] in stored_files(rig.root)
        kept = [event.event for event in rig.store.events()][::-1]
        assert foreign.read_bytes() == b"not ours" * 200_000
        foreign.unlink()
        _, clips = check_folder(rig.root)
    assert 2 <= len(kept) < len(events) and kept == events[-len(kept) :]
    assert all(unbroken(clip.numbers) for clip in clips.values())
    assert least_free > 1.6 * 10**6
    assert not rig.find("health") + rig.find("clip_failed") + rig.find("clip", interrupted=True)


@both_paths
def test_a_disk_that_others_have_filled_is_reported_and_then_used_again(disk, path):
    fill(disk / "hog")
    with rig_on(disk, path) as rig:
        rig.feed(4)
        assert rig.wait_for("health", problem="storage", ok=False)["detail"]
        rig.event(wait=False)
        (disk / "hog").unlink()
        rig.wait_for("health", problem="storage", ok=True)
        last = rig.event()
    records, clips = check_folder(rig.root)
    assert records == rig.records
    assert unbroken(clips[rig.find("clip", event=last)[0]["path"]].numbers)
    assert len(rig.find("clip")) + len(rig.find("clip_failed")) == 2


@both_paths
def test_a_disk_that_fills_during_a_clip_keeps_what_it_has(disk, path):
    with rig_on(disk, path, noise=30) as rig:
        rig.feed(4)
        rig.event()
        event = rig.start()
        rig.feed(3)
        rig.settle()
        fill(disk / "hog")
        for _ in range(40):
            rig.feed(1)
            time.sleep(0.01)
        rig.end(event)
        rig.feed(4)
        (disk / "hog").unlink()
        wait_until(lambda: not rig.problems.standing())
        rig.settle()
    assert rig.find("clip", event=event)
    assert all(path.stat().st_size for path in disk.rglob("*") if path.is_file())
    assert all(unbroken(play(clip).numbers) for clip in disk.rglob("*.mp4"))


def test_a_floor_that_cannot_be_reached_deletes_nothing(disk):
    with rig_on(disk) as rig:
        rig.feed(4)
        rig.event()
    before = stored_files(rig.root)
    with rig_on(disk, storage={"min_free": "500GB"}) as rig:
        assert "no room" in rig.wait_for("health", ok=False)["detail"]
        rig.feed(4)
        event = rig.event(wait=False)
        assert "storage" in rig.wait_for("clip_failed", event=event)["reason"]
    assert stored_files(rig.root) == before


@both_paths
def test_read_only_in_mid_clip_loses_nothing(disk, path):
    with rig_on(disk, path) as rig:
        rig.feed(4)
        event = rig.start()
        rig.feed(2)
        wait_until(lambda: remount(disk, "ro"))
        rig.feed(2)
        rig.end(event)
        rig.feed(4)
        assert "read-only" in rig.wait_for("health", problem="storage", ok=False)["detail"].lower()
        assert not rig.find("clip")
        assert len(list(rig.store.lines_from(1))) == len(rig.records)
        assert remount(disk, "rw")
        rig.wait_for("health", problem="storage", ok=True)
        clip = rig.wait_for("clip", interrupted=False)
    records, clips = check_folder(rig.root)
    assert records == rig.records
    assert unbroken(clips[clip["path"]].numbers) and clips[clip["path"]].numbers[-1] >= 109


@both_paths
@pytest.mark.parametrize("returns", ["the same disk", "an empty disk"])
def test_unmounted_writes_nothing_to_the_mount_point(disk, tmp_path, path, returns):
    with mounted(tmp_path / "usb", "--bind", disk, what="a bind mount") as usb:
        with rig_on(usb, path) as rig:
            rig.feed(4)
            event = rig.start()
            rig.feed(2)
            rig.settle()
            run("umount", "--lazy", usb)
            rig.feed(2)
            rig.end(event)
            rig.feed(4)
            assert "mounted" in rig.wait_for("health", problem="storage", ok=False)["detail"]
            second = rig.event(wait=False)
            time.sleep(0.3)
            assert not list(usb.iterdir())
            if returns == "an empty disk":
                shutil.rmtree(disk / "cam")
            run("mount", "--bind", disk, usb)
            rig.wait_for("health", problem="storage", ok=True)
            clip = rig.wait_for("clip", event=second, interrupted=False)
            rig.wait_for("clip" if returns == "the same disk" else "clip_failed", event=event)
        assert unbroken(play(rig.root / clip["path"]).numbers)
        assert logged(rig.root)[-1] == rig.records[-1]


@pytest.fixture
def hang(monkeypatch):
    """While the event is clear, every write and sync blocks."""
    flowing = threading.Event()
    flowing.set()
    for name in ("pwrite", "fsync"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *args, real=real: flowing.wait() and real(*args))
    monkeypatch.setattr(monitor, "BLOCKED_AFTER_S", 1.0)
    yield flowing
    flowing.set()


@both_paths
def test_a_hung_disk_holds_up_nothing_and_memory_is_bounded(tmp_path, path, hang, monkeypatch):
    monkeypatch.setattr(waiting, "MAX_WAITING_CLIP_BYTES", 100_000)
    monkeypatch.setattr(waiting, "_MAX_WAITING_SNAPSHOTS", 8)
    monkeypatch.setattr(monitor.SeqNote, "cover", lambda *_: None)  # it is on another disk
    with Rig(tmp_path / "s", path, noise=30) as rig:
        rig.feed(4)
        hang.clear()
        events = [rig.event(4, wait=False) for _ in range(12)]
        assert "stopped answering" in rig.wait_for("health", ok=False)["detail"]
        assert len(rig.find("motion_end")) == 12 and not rig.find("clip")
        assert sum(clip.waiting_bytes for clip in rig.store._waiting.clips) < 400_000
        rig.wait_for("clip_failed", event=events[-1])
        hang.set()
        rig.wait_for("health", ok=True)
        rig.settle()
        monkeypatch.setattr(waiting, "MAX_WAITING_CLIP_BYTES", 10**7)
        events.append(rig.event())
    records, _ = check_folder(rig.root)
    assert records == rig.records and rig.drops()["snapshots"] == 16
    assert {r["event"] for r in rig.find("clip") + rig.find("clip_failed")} == set(events)


def test_a_stop_while_the_disk_is_away_repeats_no_seq(disk):
    with rig_on(disk) as rig:
        rig.feed(1)
        wait_until(lambda: remount(disk, "ro"))
        rig.event(wait=False)
    assert remount(disk, "rw")
    with rig_on(disk) as again:
        again.feed(1)
        assert again.event() > rig.records[-1]["seq"]
    assert not (disk.parent / "s.seq").exists()


def test_the_folder_is_made_again_if_it_is_deleted(tmp_path):
    with Rig(tmp_path / "s") as rig:
        rig.feed(1)
        rig.event()
        rig.root.rename(tmp_path / "old")
        event = rig.event()
        assert [stored.event for stored in rig.store.events()] == [event]


def test_a_start_is_refused_with_the_cause(tmp_path, disk, monkeypatch):
    def refusal(root):
        with pytest.raises(StirwatchError) as caught, Rig(root):
            pass
        assert str(root) in str(caught.value)
        return str(caught.value)

    with Rig(tmp_path / "s"):
        assert "another Stirwatch" in refusal(tmp_path / "s")
    (tmp_path / "s/state/run.state").write_text('{"format": 3}')
    assert "later release" in refusal(tmp_path / "s")
    assert remount(disk, "ro")
    assert "Read-only" in refusal(disk / "cam")
    monkeypatch.setattr(volume, "FSTAB", tmp_path / "fstab")
    volume.FSTAB.write_text(f"# disks\nLABEL=cam {tmp_path}/usb\\040disk ext4 nofail 0 2\n")
    assert "nothing is mounted" in refusal(tmp_path / "usb disk/cam")
    assert not (tmp_path / "usb disk").exists()


@both_paths
def test_a_stop_while_the_disk_fails_says_which_clips_are_lost(disk, path):
    with rig_on(disk, path) as rig:
        rig.feed(4)
        stored = rig.event()
        wait_until(lambda: remount(disk, "ro"))
        lost = [rig.event(wait=False), rig.event(wait=False)]
    assert [record["event"] for record in rig.find("clip")] == [stored]
    assert [record["event"] for record in rig.find("clip_failed")] == lost
    remount(disk, "rw")
    with rig_on(disk, path) as again:
        again.feed(4)
        assert again.event() > rig.records[-1]["seq"]
