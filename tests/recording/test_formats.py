"""Clips cut from files of many kinds, as other programs read them."""

import io
import json
from fractions import Fraction
from itertools import product
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from stirwatch.camera.file import FileSource
from stirwatch.cli.scan_outputs import Outputs, Scan
from stirwatch.model.orientation import Orientation
from stirwatch.pictures.export import Exporter
from stirwatch.recording.playable import playable_copy
from stirwatch.recording.salvage import salvage
from stirwatch.settings.loader import parse_settings
from stirwatch.storage.partial_clip import PartialClip
from tests.recording.films import IGNORE_THE_CODE
from tests.recording.numbered import beeps, beeps_late_s, number, play, unbroken
from tests.support.videos import ffmpeg, walker_frames, write_video

FPS = 10
LOW_CORNER = {"corner": {"points": [[0, 0.9], [0.1, 0.9], [0.1, 1], [0, 1]]}}
H265 = "-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "keyint=20:log-level=none"


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """With B-frames. Somebody crosses from 6 s to 9 s of its 13."""
    pictures = walker_frames(13, [(6, 9)], (160, 128))
    numbered = (number(picture, index) for index, picture in enumerate(pictures))
    return write_video(tmp_path_factory.mktemp("walk") / "walk.mp4", numbered)


def cut(video, folder, **config):
    """The records of `scan --clips`."""
    config = {"detection": IGNORE_THE_CODE, "events": {"quiet_gap": "1s", "linger": "1s"}, **config}
    scan, records = Scan(settings := parse_settings(json.dumps(config))), []
    scan.bus.subscribe(records.append)
    scan.run(FileSource(video, settings, with_sound=True), Outputs(clips=folder / "cut"))
    return [record for record in records if record.type == "clip"]


def first_picture(video):
    """As FFmpeg's own program shows it."""
    png = ffmpeg("-i", video, "-frames:v", 1, "-f", "image2pipe", "-c:v", "png", "-")
    return np.asarray(Image.open(io.BytesIO(png)).convert("L"), int)


def test_h265_is_stored_as_it_came_unless_asked_and_has_a_playable_copy(walk, tmp_path):
    video = tmp_path / "in.mp4"
    ffmpeg("-i", walk, "-f", "lavfi", "-i", beeps(13), *H265, video)
    (kept,), (encoded,) = cut(video, tmp_path), cut(video, tmp_path, recording={"codec": "h264"})
    played = play(kept.path, "hevc")
    with av.open(kept.path) as container:
        assert container.streams.video[0].codec_context.codec_tag == "hvc1"
    assert unbroken(played.numbers) and played.numbers[0] <= 30 and played.numbers[-1] >= 118
    assert unbroken(play(encoded.path).numbers)
    playable_copy(Path(kept.path), tmp_path / "copy.mp4")
    assert (copy := play(tmp_path / "copy.mp4")).numbers == played.numbers
    assert np.abs(beeps_late_s(tmp_path / "copy.mp4", copy, FPS)).max() < 0.1


@pytest.mark.parametrize("privacy", [{}, LOW_CORNER], ids=["as it came", "encoded"])
@pytest.mark.parametrize("sound", ["pcm_alaw -ar 8000", "aac -ar 44100 -ac 2", "libopus"])
def test_sound_is_kept_in_step(walk, tmp_path, sound, privacy):
    video = tmp_path / "in.mkv"
    ffmpeg(
        "-i", walk, "-f", "lavfi", "-i", beeps(13), "-c:v", "copy", "-c:a", *sound.split(), video
    )
    (clip,) = cut(video, tmp_path, privacy=privacy)
    late_s = beeps_late_s(clip.path, play(clip.path), FPS)
    assert len(late_s) >= 8 and np.abs(late_s).max() < 0.06


def test_an_unfinished_clip_with_sound_is_salvaged(walk, tmp_path, monkeypatch):
    ffmpeg(
        "-i",
        walk,
        "-f",
        "lavfi",
        "-i",
        beeps(13),
        *H265,
        "-tune",
        "zerolatency",
        tmp_path / "in.mp4",
    )
    finish = PartialClip.finish
    monkeypatch.setattr(PartialClip, "finish", lambda file, _patches: finish(file, ()))
    (clip,) = cut(tmp_path / "in.mp4", tmp_path)
    data = (path := Path(clip.path)).read_bytes()
    path.write_bytes(data[: len(data) * 2 // 3].ljust(len(data) * 3 // 4, b"\0"))
    facts, played = salvage(path), play(path, "hevc")
    assert (
        facts.duration_s == pytest.approx(len(played.numbers) / FPS, abs=0.01)
        and facts.duration_s > 3
    )
    assert np.abs(beeps_late_s(path, played, FPS)).max() < 0.06


@pytest.mark.parametrize(
    ("rotate", "hflip", "vflip"),
    [(90, False, False), (0, True, True), (270, False, False), (90, True, False), (0, False, True)],
)
def test_a_turn_is_a_tag_and_a_mirror_is_encoded(walk, tmp_path, rotate, hflip, vflip):
    source = {"rotate": rotate, "hflip": hflip, "vflip": vflip}
    config = {"source": source, "recording": {"pre_roll": "60s", "overlay": False}, "detection": {}}
    clip, *_ = cut(walk, tmp_path, **config)
    wanted = np.rot90(
        first_picture(walk)[:: -1 if vflip else 1, :: -1 if hflip else 1], -rotate // 90
    )
    assert np.abs(first_picture(clip.path) - wanted).mean() < 3
    with av.open(clip.path) as container:
        assert (container.streams.video[0].codec_context.profile == "High") == (hflip == vflip)
    frame = next(FileSource(walk, parse_settings(json.dumps(config))).frames())
    for picture in frame.full(), frame.analysis():
        assert np.abs(picture.planes[0] - (16 + wanted * 219 / 255)).mean() < 2


def test_a_picture_from_before_a_turn_is_blanked_on_the_same_ground(walk):
    area = (((0.0, 0.0), (0.5, 0.0), (0.5, 0.25), (0.0, 0.25)),)  # of the picture as sent
    for (before, after), hflip in product(product([0, 90, 180], repeat=2), [False, True]):
        old = parse_settings(f"source: {{rotate: {before}, hflip: {hflip}}}")
        new = Orientation.of(after)
        picture = Exporter(new.inverse().before(area), turn=new).picture(
            next(FileSource(walk, old).frames()).full()
        )
        as_sent = np.rot90(picture.planes[0], before // 90)[:, :: -1 if hflip else 1]
        assert as_sent[:32, :80].max() == 16 < as_sent[36:].min()


@pytest.mark.parametrize("privacy", [{}, LOW_CORNER], ids=["as it came", "encoded"])
@pytest.mark.parametrize(
    "how", ["-vf setsar=3/2", "-c copy -aspect 15:8"], ids=["in the video", "in the container"]
)
def test_wide_pixels_stay_wide(walk, tmp_path, privacy, how):
    ffmpeg("-i", walk, *how.split(), video := tmp_path / "in.mkv")
    (clip,) = cut(video, tmp_path, privacy=privacy)
    with av.open(clip.path) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.width, stream.sample_aspect_ratio) == (160, Fraction(3, 2))
    frame = next(FileSource(video, parse_settings("")).frames())
    assert (frame.full().width, frame.full().height) == (240, 128)


@pytest.mark.parametrize(
    "starts_s", [(0, 3600), (3600, 0), (2**33 / 90_000 - 9,)], ids=["on", "back", "wrap"]
)
def test_transport_streams_that_are_joined_or_wrap_give_ordinary_clips(walk, tmp_path, starts_s):
    pieces = [
        ffmpeg("-i", walk, "-c", "copy", "-output_ts_offset", each, "-f", "mpegts", "-")
        for each in starts_s
    ]
    (video := tmp_path / "in.ts").write_bytes(b"".join(pieces))
    clips = cut(video, tmp_path)
    assert len(clips) == len(starts_s)
    for clip in clips:
        played = play(clip.path)
        assert unbroken(played.numbers) and 8 < clip.duration_s < 11
        assert np.diff(played.times_s) == pytest.approx(0.1, abs=0.002)


def test_a_pause_of_hours_changes_nothing(tmp_path):
    pictures = list(walker_frames(13, [(6, 9)], (160, 128)))
    found = []
    for pause_s in 0, 4 * 3600:
        times_s = [n / FPS + pause_s * (n > 45) for n in range(len(pictures))]
        video = write_video(tmp_path / f"{pause_s}.mkv", pictures, times_s=times_s, bf="0")
        found.append(
            [(clip.start_s, clip.duration_s) for clip in cut(video, tmp_path, detection={})]
        )
    assert found[0] == found[1] != []
