"""Recording by the real process, from a file that plays in real time."""

import json

import pytest
import yaml

from tests.recording.films import FPS, IGNORE_THE_CODE, film, playing, still, walk_stand_walk
from tests.recording.numbered import play, unbroken
from tests.recording.rig import PATHS
from tests.storage.invariants import check_folder
from tests.storage.volumes import remount, tmpfs
from tests.support.daemon import stirwatch
from tests.support.videos import walker_frames
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    return {path: film(tmp_path_factory.mktemp(path), path, walk_stand_walk()) for path in PATHS}


def check_visit(records, root):
    (start,), (end,), (clip,) = (
        [record for record in records if record["type"] == kind]
        for kind in ("motion_start", "motion_end", "clip")
    )
    played = play(root / clip["path"])
    assert played.starts_on_keyframe and unbroken(played.numbers)
    assert start["offset_s"] - 4.1 <= played.numbers[0] / FPS <= start["offset_s"] - 3
    assert played.numbers[-1] / FPS >= end["offset_s"] + 3 > 12.5
    assert clip["duration_s"] == pytest.approx(len(played.numbers) / FPS, abs=0.01)
    assert played.duration_s == pytest.approx(clip["duration_s"], abs=0.01)
    assert (clip["frames_dropped"], clip["interrupted"]) == (0, False)
    # Only video that we encode has the overlay.
    return "raw" if played.last_luma[-2:, -20:].max() < 40 else "packets"


def test_walk_stand_walk(start_daemon, visits):
    daemons = {path: start_daemon(playing(visits[path]), path) for path in PATHS}
    for path, daemon in daemons.items():
        assert daemon.wait() == 0
        assert check_visit(daemon.records, daemon.storage) == path
        assert check_folder(daemon.storage)[0] == daemon.records
        assert [record["moment"] for record in daemon.find("snapshot")] == ["start", "peak"]


@pytest.mark.parametrize("path", PATHS)
def test_scan_cuts_the_same_clip_and_overwrites_none(tmp_path, visits, path):
    config = tmp_path / "scan.yaml"
    config.write_text(yaml.safe_dump({"detection": IGNORE_THE_CODE}))
    for _ in range(2):
        done = stirwatch("scan", visits[path], "-c", config, "--json", "--clips", tmp_path / "cut")
        assert check_visit(list(map(json.loads, done.stdout.splitlines())), tmp_path) == path
    assert len(list((tmp_path / "cut").iterdir())) == 2


def test_motion_that_never_stops(start_daemon, tmp_path):
    pictures = list(walker_frames(12, walks=[(s, s + 2) for s in range(2, 12, 2)], fps=FPS))
    daemons = [
        start_daemon(playing(film(tmp_path, path, pictures), events={"max_length": "3s"}), path)
        for path in PATHS
    ]
    for daemon in daemons:
        assert daemon.wait() == 0
        clips = [play(daemon.storage / clip["path"]) for clip in daemon.find("clip")]
        assert len(clips) == len(daemon.find("motion_start")) >= 3
        assert all(unbroken(clip.numbers) for clip in clips)
        assert max(clip.duration_s for clip in clips) <= 3 + 3 + 3 + 2.2  # and a GOP
        assert {number for clip in clips for number in clip.numbers} == set(range(12 * FPS))


@pytest.mark.parametrize("path", PATHS)
def test_a_kill_and_r5_a_read_only_disk(start_daemon, tmp_path, path):
    video = film(tmp_path, path, still(5))
    with tmpfs(tmp_path / "disk") as disk:
        config = playing(video, loop=True, storage={"dir": disk}, events={"quiet_gap": "60s"})
        daemon = start_daemon(config)
        daemon.wait_until_watching()
        daemon.request("trigger")
        event = daemon.wait_for("snapshot")["event"]
        part = wait_until(lambda: list((disk / "partial").glob("*.mp4.part")))[0]
        # The file begins as a header alone. Once a second fragment shows, the first is whole.
        wait_until(lambda: part.read_bytes().count(b"moof") >= 2)
        daemon.kill()

        daemon = start_daemon(config)
        clip = daemon.wait_for("clip", event=event, interrupted=True)
        assert unbroken(play(disk / clip["path"]).numbers[:10])
        daemon.wait_for("motion_end", event=event, reason="interrupted")
        daemon.wait_until_watching()
        wait_until(lambda: remount(disk, "ro"))
        daemon.wait_for("health", problem="storage", ok=False)
        daemon.request("trigger")
        second = wait_until(lambda: daemon.find("motion_start")[1:])[0]["event"]
        assert remount(disk, "rw")
        daemon.wait_for("health", problem="storage", ok=True)
        assert daemon.stop() == 0
        assert daemon.find("clip", event=second, interrupted=False)
        assert check_folder(disk)[0] == daemon.records


def test_a_second_daemon_on_the_same_folder_is_refused(start_daemon):
    first = start_daemon()
    second = start_daemon({"storage": {"dir": first.storage}}, "second", wait=False)
    assert second.wait() == 1 and "another Stirwatch is using it" in second.log()
