import cv2
import numpy as np
import pytest

from stirwatch.analysis.detector import Detector
from stirwatch.analysis.zones import WHOLE_PICTURE, sensitivity_map
from stirwatch.model.observation import Reason, ZoneActivity
from stirwatch.model.polygons import rasterise
from stirwatch.model.video import Picture
from stirwatch.settings.base import SettingError
from stirwatch.settings.detection import AreaSettings, DetectionSettings, ZoneSettings
from stirwatch.settings.root import Settings
from tests.analysis.blobs import first_motion_s, observe, walker
from tests.scenarios.catalogue import QUIET, Case
from tests.scenarios.scene import Scene
from tests.scenarios.stage import Take


def strip(left, right, top=0.0, bottom=1.0):
    return (left, top), (right, top), (right, bottom), (left, bottom)


@pytest.mark.parametrize("seed", range(20))
def test_polygons_agree_with_opencv(seed):
    points = np.random.default_rng(seed).random((3 + seed % 6, 2))
    outline = (points * (40, 30)).astype(np.float32)
    expected = [
        [cv2.pointPolygonTest(outline, (x + 0.5, y + 0.5), False) > 0 for x in range(40)]
        for y in range(30)
    ]
    assert rasterise(points.tolist(), 40, 30).tolist() == expected


def test_without_zones_the_picture_is_one():
    last = observe(walker, 3)[-1]
    assert last.zones == (ZoneActivity(WHOLE_PICTURE, 1200 / 76800, 0.0005, Reason.MOTION),)


def test_someone_followed_outside_a_zone_counts_on_entering_it():
    observations = observe(walker, 5, zones={"door": ZoneSettings(strip(0.5, 1))})
    assert observations[25].reason is Reason.OUTSIDE_ZONES
    assert first_motion_s(observations) == pytest.approx(3.3, abs=0.11)
    assert observations[-1].sightings[0].zones == ("door",)


def test_feet_on_a_zone_are_enough():
    assert first_motion_s(observe(walker, 3, zones={"path": ZoneSettings(strip(0, 1, 0.62))}))


def test_covering_a_small_zone_is_enough():
    latch = ZoneSettings(strip(0.3, 0.32, 0.5, 0.52))
    assert first_motion_s(observe(walker, 3, zones={"latch": latch}))


def test_a_car_that_is_through_a_zone_before_it_is_confirmed_counts_there():
    zones = {"gate": ZoneSettings(strip(0, 0.1))}
    observations = observe(lambda t: [(800 * t - 40, 150, 80, 30)], 1, zones=zones)
    (mover,) = [mover for each in observations for mover in each.movers]
    assert mover.zones == ("gate",) and mover.box[0] > 0.1


def test_a_zones_sensitivity_moves_the_score():
    def score(sensitivity):
        zones = {"all": ZoneSettings(strip(0, 1), sensitivity=sensitivity)}
        return observe(walker, 1, zones=zones)[-1].sightings[0].score

    assert score(0.2) + 1 < score(None) < score(0.8) - 1


def test_each_zone_has_its_own_size_limits():
    zones = {
        "any": ZoneSettings(strip(0, 1)),
        "lorries": ZoneSettings(strip(0, 1), min_size=0.1),
        "cats": ZoneSettings(strip(0, 1), max_size=0.01),
        "sky": ZoneSettings(strip(0, 1, 0, 0.2)),
    }
    last = observe(walker, 3, zones=zones)[-1]
    assert [zone.reason for zone in last.zones] == ["motion", "too_small", "too_large", "quiet"]
    assert last.sightings[0].zones == ("any",)


def test_the_keener_zone_counts_and_ignored_areas_beat_both():
    settings = DetectionSettings(
        zones={
            "keen": ZoneSettings(strip(0.4, 1), sensitivity=0.75),
            "dull": ZoneSettings(strip(0.2, 0.6), sensitivity=0.25),
        },
        ignore={"road": AreaSettings(strip(0.8, 1))},
    )
    levels = sensitivity_map(settings, [], 5, 1)[0]
    np.testing.assert_array_equal(levels, [0.5, 0.25, 0.75, 0.75, np.nan])


def test_new_settings_keep_the_background_and_hidden_areas_see_nothing():
    frames = Scene(Case(QUIET, "D10-pause", Take("yard", 320, 240, 10))).frames()
    detector = Detector(Settings(), 320, 240)
    seen = []
    for number, frame in zip(range(80), frames, strict=False):
        if number == 65:
            keener, hidden = DetectionSettings(sensitivity=0.6), {"all": AreaSettings(strip(0, 1))}
            detector.reconfigure(Settings(detection=keener, privacy=hidden))
        if number == 75:
            detector.reconfigure(Settings())
        seen.append(detector.process(Picture("yuyv", (frame,)), number / 10))
    assert seen[64].sightings and seen[79].sightings
    assert not any(o.sightings or o.result.learning for o in seen[65:75])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: AreaSettings(strip(0, 640)), "points.1: .640, 0. is outside the picture"),
        (lambda: AreaSettings(((0, 0), (0.5, 0.5), (1, 1))), "enclose nothing"),
        (lambda: AreaSettings(((0, 0), (float("nan"), 0.5), (1, 1))), "outside the picture"),
        (lambda: DetectionSettings(min_size=0.5, max_size=0.1), "must be below max_size"),
        (
            lambda: DetectionSettings(zones={"a": ZoneSettings(strip(0, 1), max_size=0.0001)}),
            "zones.a: min_size",
        ),
    ],
)
def test_settings_that_would_switch_detection_off_are_refused(make, message):
    with pytest.raises(SettingError, match=message):
        make()
