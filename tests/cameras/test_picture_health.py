"""Frozen, covered and turned cameras, and everything that must not be taken for one."""

import numpy as np
import pytest

from segcore import Segmenter
from stirwatch.camera.file import FileSource
from stirwatch.camera.health.monitor import PictureMonitor
from stirwatch.model.bus import Bus
from stirwatch.model.clock import Clock
from stirwatch.model.problems import Problems
from stirwatch.model.video import Picture
from stirwatch.settings.health import HealthSettings
from stirwatch.settings.root import Settings
from tests.cameras import scenes
from tests.support.videos import write_video

SIZE = (320, 240)
FPS = 5
YARD, ELSEWHERE = scenes.backdrop(1, SIZE), scenes.backdrop(2, SIZE)
GLOW = 60 + 50 * np.outer(np.hanning(SIZE[1]), np.hanning(SIZE[0]))


class Watch:
    def __init__(self, **settings):
        self.settings = HealthSettings(**settings)
        self.clock = Clock()
        self.bus, self.records, self.relearnt_at = Bus("test", self.clock), [], []
        self.bus.subscribe(self.records.append)
        self.monitor = PictureMonitor(Problems(self.bus))
        self.segmenter = None
        self.rng = np.random.default_rng(0)

    def see(self, picture, offset_s):
        self.clock.advance(offset_s)
        self.segmenter = self.segmenter or Segmenter(picture.width, picture.height, FPS)
        is_quiet = self.segmenter.apply(picture.pixels, picture.layout).quiet
        if self.monitor.observe(picture, offset_s, self.settings, is_quiet=is_quiet):
            self.relearnt_at.append(offset_s)
            self.segmenter.reset()

    def show(self, luma, seconds, sigma=2.0):
        """`luma` is a picture, or a function of the share of `seconds` that has passed."""
        count = round(seconds * FPS)
        for index in range(count):
            now = luma(index / count) if callable(luma) else luma
            picture = Picture("grey", (scenes.with_noise(now, self.rng, sigma),))
            self.see(picture, round(self.clock.now_s() + 1 / FPS, 3))
        return self

    def play(self, path):
        for frame in FileSource(path, Settings()).frames():
            self.see(frame.analysis(), frame.offset_s)
        return self

    def changes(self):
        return [(record.problem, record.ok) for record in self.records]


def dimmed(luma, gain):
    return 16 + (luma - 16) * gain


@pytest.mark.parametrize(
    ("problem", "luma", "sigma"),
    [
        ("camera_covered", YARD * 0 + 16, 0),
        ("camera_covered", YARD * 0 + 24, 8),
        ("camera_covered", YARD * 0 + 128, 0),
        ("camera_covered", GLOW, 2),
        ("camera_turned", ELSEWHERE, 2),
        ("camera_turned", np.roll(YARD, 64, axis=1), 2),
        ("camera_turned", np.roll(YARD, 48, axis=0), 2),
        ("camera_frozen", YARD, 0),
    ],
)
def test_reported_within_ten_seconds_and_cleared(problem, luma, sigma):
    watch = Watch().show(YARD, 10).show(luma, 15, sigma).show(YARD, 10)
    assert watch.changes() == [(problem, False), (problem, True)]
    assert 10 < watch.records[0].offset_s <= 20
    if problem == "camera_frozen":
        assert 25 < watch.records[1].offset_s < 29
        assert watch.relearnt_at == []  # the scene is as it was
    else:
        assert watch.records[1].offset_s == pytest.approx(25 + 1 / FPS)
        assert watch.records[1].offset_s in watch.relearnt_at


@pytest.mark.parametrize(("crf", "keyframes"), [(18, 10), (23, 250), (30, 20)])
def test_a_freeze_behind_a_lossy_encoder(tmp_path, crf, keyframes):
    rng = np.random.default_rng(0)
    texture = YARD + rng.normal(0, 6, YARD.shape)
    live = [scenes.with_noise(texture, rng, sigma=4) for _ in range(120)]
    pictures = live + live[-1:] * 150 + live[:50]
    video = write_video(tmp_path / "a.mp4", pictures, crf=str(crf), g=str(keyframes))
    watch = Watch().play(video)
    assert watch.changes() == [("camera_frozen", False), ("camera_frozen", True)]
    assert 12 < watch.records[0].offset_s <= 22
    assert watch.records[1].offset_s >= 27


def test_a_cover_that_slides_on_is_noticed():
    def sliding(share):
        return np.where(np.arange(SIZE[0]) < share * SIZE[0], 25, YARD)

    watch = Watch().show(YARD, 10).show(sliding, 2).show(YARD * 0 + 25, 8)
    assert watch.changes() == [("camera_covered", False)]


def test_a_freeze_that_ends_on_another_scene_is_relearnt():
    watch = Watch().show(YARD, 12, sigma=0).show(dimmed(YARD, 0.6), 1)
    assert watch.relearnt_at == [pytest.approx(12 + 1 / FPS)]


@pytest.mark.parametrize("sigma", [0, 2, 8])
@pytest.mark.parametrize("dusk_s", [30, 120])
def test_dusk_a_black_night_and_dawn_are_healthy(dusk_s, sigma):
    watch = Watch().show(YARD, 5)
    watch.show(lambda share: dimmed(YARD, 1 - share), dusk_s, sigma).show(YARD * 0 + 16, 15, sigma)
    watch.show(lambda share: dimmed(YARD, share), 20, sigma).show(YARD, 10)
    assert watch.changes() == []
    assert watch.relearnt_at == []


@pytest.mark.parametrize(
    "luma",
    [
        dimmed(YARD, 0.2),
        dimmed(YARD, 0.03),
        dimmed(ELSEWHERE, 0.25),
        16 + 219 * ((YARD - 16) / 219) ** 0.4,
        np.roll(YARD, 2, axis=(0, 1)),
        np.where(np.arange(SIZE[0]) < 160, 200, YARD),
    ],
    ids=["lamp off", "nearly black", "lit from elsewhere", "infrared", "nudged", "parked van"],
)
def test_other_sudden_changes_are_healthy(luma):
    watch = Watch().show(YARD, 10).show(luma, 20, sigma=4).show(YARD, 15)
    assert watch.changes() == []
    assert watch.relearnt_at == []


def test_someone_passing_close_to_the_lens_is_no_cover():
    watch = Watch().show(YARD, 10).show(GLOW, 4).show(YARD, 10)
    assert watch.changes() == []


def test_a_camera_aimed_anew_is_accepted_in_the_end():
    watch = Watch().show(YARD, 5).show(ELSEWHERE, 320)
    assert watch.changes() == [("camera_turned", False), ("camera_turned", True)]
    assert watch.records[1].offset_s > 300


def test_uncovered_onto_another_view_is_turned():
    watch = Watch().show(YARD, 5).show(GLOW, 10).show(ELSEWHERE, 10)
    assert watch.changes()[1:] == [("camera_covered", True), ("camera_turned", False)]


def test_night_falling_during_an_outage_is_no_cover():
    watch = Watch().show(YARD, 5)
    watch.clock.advance(watch.clock.now_s() + 3600)
    assert watch.show(YARD * 0 + 18, 15).changes() == []


def test_tampering_can_be_switched_off():
    assert Watch(tampering=False).show(YARD, 5).show(ELSEWHERE, 15).changes() == []


@pytest.mark.parametrize(
    "scene",
    [
        "wallflower-LightSwitch",
        "wallflower-TimeOfDay",
        "cmpen454-ADeerBackyard",
        "cdnet-canoe",
        "sbi-Board",
        "sbi-HighwayI",
    ],
)
def test_real_footage_is_healthy(footage, scene):
    watch = Watch().play(footage / scene / "video.mkv")
    assert watch.changes() == []
    assert watch.relearnt_at == []
