import json
import os
import pty
import subprocess
import termios
from contextlib import suppress

import av
import numpy as np
import pytest
from PIL import Image

from tests.support.daemon import STIRWATCH, stirwatch
from tests.support.videos import walker_frames, write_video

WALKS = [(3.0, 6.0), (24.0, 27.0)]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("scan") / "walks.mkv"
    return write_video(path, walker_frames(30, WALKS, size=(160, 120), fps=20), fps=20)


def records_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def spans(records):
    offsets_s = [r["offset_s"] for r in records if r["type"] in ("motion_start", "motion_end")]
    return np.reshape(offsets_s, (-1, 2))


def test_json_is_the_records_and_nothing_else(video):
    result = stirwatch("scan", video, "--json", "--explain")
    records = records_of(result)
    assert result.returncode == 0
    assert [(r["seq"], r["type"], r["event"]) for r in records] == [
        (1, "motion_start", 1),
        (2, "motion_end", 1),
        (3, "motion_start", 3),
        (4, "motion_end", 3),
    ]
    assert spans(records) == pytest.approx(np.array(WALKS), abs=0.5)
    assert records[1]["peak"]["area"] == pytest.approx(0.04, abs=0.02)
    assert records[1]["tracks"][0]["path"][-1][1] > 0.8
    assert result.stderr.count("event: something moved") == 2


def test_the_table_names_the_zones(video, tmp_path):
    config = tmp_path / "zones.yaml"
    config.write_text(
        "detection:\n  zones:\n"
        "    sky: {points: [[0, 0], [1, 0], [1, 0.2], [0, 0.2]]}\n"
        "    gate: {points: [[0, 0.3], [0.5, 0.3], [0.5, 1], [0, 1]]}\n"
        "    door: {points: [[0.6, 0.3], [1, 0.3], [1, 1], [0.6, 1]]}\n"
    )
    result = stirwatch("scan", video, "--config", config)
    heading, first, second, summary = result.stdout.splitlines()
    assert heading.split() == ["Event", "Start", "End", "Length", "Peak", "Zones"]
    assert first.split()[1].startswith("0:00:03") and second.endswith("gate, door")
    assert summary.startswith("2 events in 0:00:") and " of 600 frames analysed" in summary
    assert result.stderr == ""


@pytest.mark.parametrize(("source", "ends_at"), [("usb", 0.9), ("file", 0.1)])
def test_a_cameras_own_clip_is_not_flipped_again(video, tmp_path, source, ends_at):
    (tmp_path / "a.yaml").write_text(f"source: {{type: {source}, path: {video}, hflip: true}}")
    records = records_of(stirwatch("scan", video, "--json", "--config", tmp_path / "a.yaml"))
    assert records[1]["tracks"][0]["path"][-1][1] == pytest.approx(ends_at, abs=0.15)


def test_masks_annotated_video_and_clips(video, tmp_path):
    outputs = ["--masks", "m", "--annotated", "a.mp4", "--clips", "c"]
    result = stirwatch("scan", video, "--json", *outputs, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert len(list((tmp_path / "m").iterdir())) == 300
    quiet, busy = (np.asarray(Image.open(tmp_path / f"m/{n:06d}.png")) for n in (50, 90))
    assert not quiet.any() and busy[70, 80] == 255 and busy.mean() < 20
    with av.open(str(tmp_path / "a.mp4")) as annotated:
        pictures = [frame.to_ndarray(format="rgb24") for frame in annotated.decode(video=0)]
    greens = [((p[..., 1] > 180) & (p[..., 0] < 120)).sum() for p in pictures]
    assert (len(greens), greens[25]) == (300, 0) and greens[45] > 50  # the box
    clips = [record for record in records_of(result) if record["type"] == "clip"]
    assert len(clips) == len(list((tmp_path / "c").rglob("*.mp4"))) == 2
    for clip, (start_s, end_s) in zip(clips, spans(records_of(result)), strict=True):
        assert clip["start_s"] <= start_s - 3 and clip["start_s"] + clip["duration_s"] >= end_s + 3


def test_activity_is_shown_and_cut_only_on_request(video, tmp_path):
    (tmp_path / "slow.yaml").write_text("events: {confirm: 10s}")  # so neither walk is an event

    def scan(*words):
        return stirwatch("scan", video, "--config", "slow.yaml", *words, cwd=tmp_path)

    assert scan("--json", "--clips", "c").stdout == "" and not any((tmp_path / "c").iterdir())
    assert scan("--activity").stdout.count("(activity: ") == 2
    records = records_of(scan("--json", "--activity", "--clips", "c"))
    assert [r["type"] for r in records] == ["activity"] * 2
    assert [r["offset_s"] for r in records] == pytest.approx([3, 24], abs=0.5)
    for record in records:
        assert record["path"] == f"c/walks_0h00m{int(record['offset_s']):02}s_activity.mp4"
        assert (tmp_path / record["path"]).exists() and (tmp_path / record["snapshot"]).exists()


def test_a_folder_of_images(tmp_path):
    for index, picture in enumerate(walker_frames(7, size=(161, 121))):
        Image.fromarray(picture).save(tmp_path / f"frame{index}.jpg")
    found = spans(records_of(stirwatch("scan", tmp_path, "--json")))
    assert found == pytest.approx(np.array([[3, 6]]), abs=0.5)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "No such file"),
        ("empty.mp4", b"", "the file is empty"),
        ("junk.mp4", b"junk" * 999, "not a readable video"),
        ("notes.txt", b"some words\n" * 99, "no video in it"),
        ("", None, "no images in this folder"),
    ],
)
def test_an_unreadable_input_gets_one_line(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    result = stirwatch("scan", tmp_path / name, "--json")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert str(tmp_path / name) in line and cause in line


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "libx264"), ("a.avi", "mjpeg")])
def test_a_truncated_video_still_gives_its_events(tmp_path, name, codec):
    pixels = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    path = write_video(tmp_path / name, walker_frames(16, size=(160, 120)), 10, codec, pixels)
    os.truncate(path, path.stat().st_size * 6 // 10)
    result = stirwatch("scan", path, "--json")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "truncated" in line
    assert spans(records_of(result)) == pytest.approx(np.array([[3, 6]]), abs=0.5)


def test_outputs_never_replace_the_input_and_fail_in_one_line(video, tmp_path):
    before = video.read_bytes()
    assert "is the input" in stirwatch("scan", video, "--annotated", video).stderr
    assert video.read_bytes() == before
    (line,) = stirwatch("scan", video, "--annotated", tmp_path / "no/a.mp4").stderr.splitlines()
    assert "can't write" in line


def test_a_terminal_gets_a_progress_bar(video):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    shown = b""
    with subprocess.Popen([*STIRWATCH, "scan", video], stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # how a terminal says that the other side has gone
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    assert b"%|" in shown and b"2 events" in shown


def test_the_person_in_the_office(footage):
    folder = footage / "cdnet-office"
    with av.open(str(folder / "truth.mkv")) as truth:
        shown_s = [
            f.time for f in truth.decode(video=0) if (f.to_ndarray(format="gray") == 255).any()
        ]
    found = spans(records_of(stirwatch("scan", folder / "video.mkv", "--json")))
    assert found[0, 0] == pytest.approx(shown_s[0], abs=2)
    assert found[-1, 1] == pytest.approx(shown_s[-1], abs=2)


def test_the_people_in_vtest(vtest):
    found = spans(records_of(stirwatch("scan", vtest, "--json")))
    assert found[0, 0] < 3 and np.diff(found).sum() > 70


def test_a_cache_that_cannot_be_written_gets_one_line(video):
    result = stirwatch("scan", video, env={**os.environ, "STIRWATCH_CACHE_DIR": f"{video}/cache"})
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "STIRWATCH_CACHE_DIR" in line
