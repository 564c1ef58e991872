"""`scan` of several videos, and of a card."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import av
import pytest
from PIL import Image

from tests.support.daemon import STIRWATCH, stirwatch
from tests.support.videos import walker_frames, write_video
from tests.support.waiting import wait_until

SIZE = 160, 120


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    """Videos by the time at which somebody walks in."""
    folder = tmp_path_factory.mktemp("walks")
    return {
        at_s: write_video(folder / f"{at_s}.mp4", walker_frames(at_s + 4, [(at_s, at_s + 3)], SIZE))
        for at_s in (3, 20)
    }


def scan(*words, **options):
    result = stirwatch("scan", *words, "--json", **options)
    records = [json.loads(line) for line in result.stdout.splitlines()]
    return result, records, [record for record in records if record["type"] == "motion_start"]


def test_a_card_is_scanned_as_its_videos_and_each_clip_is_named_after_its_own(walks, tmp_path):
    names = ["9/a.MP4", "10/a.MP4", "10/a.xyz", os.fsdecode(b"caf\xe9.mov")]
    for name, at_s in zip(names, (20, 3, 3, 3), strict=True):
        (path := tmp_path / "card" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(walks[at_s], path)
    for name in ("a.jpg", "b.jpg", "9/a.THM"):
        Image.fromarray(next(walker_frames(1))).save(tmp_path / "card" / name, "JPEG", quality=100)
    for name in ("._a.mp4", "index.db"):
        (tmp_path / "card" / name).write_bytes(b"junk" * 9999)
    (tmp_path / "card/cut").mkdir()
    shutil.copy(walks[3], tmp_path / "card/cut/from-last-time.mp4")

    result, records, starts = scan("card", "card/9/a.MP4", "--clips", "card/cut", cwd=tmp_path)
    assert result.returncode == 0 and "not its 2 images" in result.stderr
    files = [f"card/{name}" for name in (*names[:3], "caf\\xe9.mov")]
    assert [(r["file"], round(r["offset_s"])) for r in starts] == [
        *zip(files, (20, 3, 3, 3), strict=True)
    ]
    assert [record["seq"] for record in records] == list(range(1, len(records) + 1))
    clips = [record for record in records if record["type"] == "clip"]
    assert [(r["event"], r["file"]) for r in clips] == [(r["seq"], r["file"]) for r in starts]
    for clip, start, label in zip(clips, starts, ("9_a", "10_a", "10_a-2", "cafxe9"), strict=True):
        assert clip["path"] == f"card/cut/{label}_0h00m{int(start['offset_s']):02}s.mp4"
        with av.open(str(tmp_path / clip["path"])) as container:
            assert len(list(container.decode(video=0))) > 50


def test_bad_files_fail_the_scan_and_stop_no_other(walks, tmp_path):
    (tmp_path / "junk.mp4").write_bytes(b"junk" * 999)
    paths = tmp_path / "junk.mp4", walks[20], tmp_path / "gone.mp4", walks[3]
    result = stirwatch("scan", *paths, "--masks", tmp_path / "masks")
    junk, gone = result.stderr.splitlines()
    assert result.returncode == 1
    assert "junk.mp4: not a readable video" in junk and "gone.mp4: No such file" in gone
    _, first, late, second, early, summary = result.stdout.splitlines()
    assert (first, second) == (f"{walks[20]}:", f"{walks[3]}:")
    assert late.split()[0] != early.split()[0]
    assert summary.startswith("2 events in 0:00:30.8 of 4 videos, of which 2 failed")
    assert [len(list((tmp_path / "masks" / name).iterdir())) for name in ("20", "3")] == [240, 70]


def test_a_video_gives_the_same_alone_and_among_others(walks):
    alone, together = scan(walks[20])[1], scan(walks[20], walks[3])[1]
    assert alone and not any("file" in record for record in alone)
    blank = {"time": "", "file": ""}
    assert [r | blank for r in together[: len(alone)]] == [r | blank for r in alone]


@pytest.fixture
def held_up(walks, tmp_path):
    """A scan whose two workers wait at pipes, with a video still to come."""
    pipes = [tmp_path / f"{name}.h264" for name in "ab"]
    for pipe in pipes:
        os.mkfifo(pipe)
    command = [*STIRWATCH, "scan", *pipes, walks[3], "--jobs", "2", "--json"]
    with subprocess.Popen(
        command, stdout=-1, stderr=-1, text=True, start_new_session=True
    ) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        try:
            wait_until(lambda: len(children.read_text().split()) == 2, 120)
            yield process, [int(pid) for pid in children.read_text().split()], pipes
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_a_crash_costs_one_video(held_up):
    process, workers, pipes = held_up
    for pid in workers:
        os.kill(pid, signal.SIGKILL)
    printed, complaints = process.communicate(timeout=120)
    assert process.returncode == 1 and '"motion_end"' in printed
    assert complaints.splitlines() == [f"stirwatch: {pipe}: its scan crashed" for pipe in pipes]


def test_a_signal_ends_the_workers_and_starts_no_more(held_up):
    process, workers, _ = held_up
    process.terminate()
    printed, complaints = process.communicate(timeout=120)
    assert (process.returncode, printed) == (143, "") and "Traceback" not in complaints
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)
