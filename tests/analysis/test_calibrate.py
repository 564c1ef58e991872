from itertools import islice
from types import SimpleNamespace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import yaml

from segcore import Segmenter, Settings
from stirwatch.cli.calibration.advice import FALSE_RATE_ALLOWED, advise
from stirwatch.cli.calibration.survey import survey
from stirwatch.cli.main import main
from stirwatch.model.video import Frame, Picture
from stirwatch.settings import root
from stirwatch.settings.loader import parse_settings
from tests.scenarios.catalogue import WALKER, Case
from tests.scenarios.scene import Scene
from tests.scenarios.stage import Take
from tests.support.labelled import read_frames, read_truth, require
from tests.support.videos import walker_frames, write_video

ZONES = """
detection:
  zones:
    pond: {points: [[0, 0.6], [1, 0.6], [1, 1], [0, 1]]}
    "wall: top": {points: [[0, 0], [1, 0], [1, 0.4], [0, 0.4]]}
"""


def film(path, visited=False, frames=None):
    scene = Scene(Case("D7-water", WALKER if visited else None, Take("yard", 320, 240, 10, seed=2)))
    pictures = (cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_YUYV) for frame in scene.frames())
    return str(write_video(path, islice(pictures, frames)))


def surveyed(pictures, fps=10):
    frames = (
        Frame(number / fps, None, lambda picture=picture: Picture("yuyv", (picture,)))
        for number, picture in enumerate(pictures)
    )
    return survey(SimpleNamespace(frames=lambda _: frames), root.Settings())


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pasted(output):
    return output.split("file:\n")[1].split("Plot:")[0]


def test_it_prints_settings_that_load_and_draws_a_plot(tmp_path, capsys):
    quiet, motion = film(tmp_path / "quiet.mp4"), film(tmp_path / "walk.mp4", visited=True)
    assert main(["calibrate", quiet, "--motion", motion]) == 0
    output = capsys.readouterr().out
    sensitivity = parse_settings(pasted(output)).detection.sensitivity
    assert "unknown" not in output
    labels = list(ElementTree.parse("calibration.svg").getroot().itertext())
    assert f"suggested: {sensitivity:g}" in labels and "movers, at a prior of 1%" in labels


def test_a_restless_zone_gets_a_lower_sensitivity_than_a_calm_one(tmp_path, capsys):
    (tmp_path / "zones.yaml").write_text(ZONES)
    assert main(["calibrate", film(tmp_path / "quiet.mp4"), "--config", "zones.yaml"]) == 0
    zones = yaml.safe_load(pasted(capsys.readouterr().out))["detection"]["zones"]
    assert zones["pond"]["sensitivity"] < zones["wall: top"]["sensitivity"]


def shimmering():
    """Calm, until the whole picture begins to twinkle."""
    random = np.random.default_rng(0)
    for number, picture in enumerate(walker_frames(15, walks=())):
        noise = random.integers(-25, 26, (60, 80, 1)).repeat(4, 0).repeat(4, 1) * (number > 125)
        yield (picture + noise * (random.random(noise.shape) < 0.3)).astype(np.uint8)


UNFIT = {
    "too short": lambda: walker_frames(4, walks=()),
    "something moves": lambda: walker_frames(15),
    "the picture is blank": lambda: np.random.default_rng(0).integers(
        8, 11, (120, 48, 64), np.uint8
    ),
    "the picture never changes": lambda: [next(walker_frames(1))] * 120,
    "the picture stirs far more": shimmering,
}


@pytest.mark.parametrize("cause", UNFIT)
def test_nothing_is_suggested_from_unfit_footage(tmp_path, capsys, cause):
    video = write_video(tmp_path / "unfit.mkv", UNFIT[cause](), codec="ffv1")
    assert main(["calibrate", str(video)]) == 1
    printed = capsys.readouterr()
    assert f"unfit.mkv: {cause}" in printed.err
    assert not printed.out and not (tmp_path / "calibration.svg").exists()


def test_other_mistakes_name_their_cause(tmp_path, capsys):
    still = str(write_video(tmp_path / "still.mp4", walker_frames(12, walks=())))
    assert main(["calibrate", still, "--motion", still]) == 1
    assert "no mover found" in capsys.readouterr().err
    assert main(["calibrate", still, "--plot", "missing/plot.svg"]) == 1
    assert "choose another --plot" in capsys.readouterr().err


def test_the_running_camera_gives_what_its_footage_does(tmp_path, capsys, start_daemon):
    quiet = film(tmp_path / "quiet.mp4")
    source = {"type": "file", "path": quiet, "loop": True}
    daemon = start_daemon({"source": source, **yaml.safe_load(ZONES)})
    config = ["--config", str(daemon.config_path)]
    assert main(["calibrate", quiet, *config]) == 0
    from_file = yaml.safe_load(pasted(capsys.readouterr().out))["detection"]["zones"]
    daemon.wait_until_watching()
    assert main(["calibrate", "--duration", "10s", *config]) == 0
    live = yaml.safe_load(pasted(capsys.readouterr().out))["detection"]["zones"]
    assert live.keys() == from_file.keys()
    assert all(live[name] == pytest.approx(from_file[name], abs=0.11) for name in live)
    assert not daemon.find("motion_start")


def test_sampling_stops_when_somebody_walks_in(tmp_path, capsys, start_daemon):
    walk = write_video(tmp_path / "walk.mp4", walker_frames(7, walks=((2.5, 6),)))
    daemon = start_daemon({"source": {"type": "file", "path": walk, "loop": True}})
    assert main(["calibrate", "--socket", str(daemon.socket_path), "--duration", "2min"]) == 1
    assert "the running camera: something moves" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("scene", "seen_quiet", "unseen_quiet", "seen_motion", "unseen_motion"),
    [
        ("cdnet-canoe", (0, 400), (400, 780), (700, 960), (960, 1100)),
        ("cdnet-office", (0, 280), (280, 550), (500, 650), (650, 800)),
    ],
)
def test_the_predicted_rates_hold_on_labelled_footage_that_it_did_not_see(
    scene, seen_quiet, unseen_quiet, seen_motion, unseen_motion
):
    require(scene)
    pictures = list(islice(read_frames(scene), unseen_motion[1]))
    quiet, motion = (surveyed(pictures[slice(*span)], 25) for span in (seen_quiet, seen_motion))
    advice = advise(quiet, motion, 0)

    height, width, _ = pictures[0].shape
    segmenter = Segmenter(width, height, 12.5, Settings(advice.sensitivity))
    false, missed = [], []
    labelled = enumerate(zip(pictures, read_truth(scene), strict=False))
    for number, (picture, truth) in islice(labelled, 0, None, 2):
        segmenter.apply(picture)
        if number in range(*unseen_quiet):
            false.append(np.mean(segmenter.z_values() > advice.boundary))
        if number in range(*unseen_motion):
            missed.append(segmenter.z_values()[truth[:, ::2] == 255] <= advice.boundary)
    false_rate, miss_rate = np.mean(false), np.concatenate(missed).mean()
    print(f"false: predicted {advice.predicted_false_rate:.4%}, found {false_rate:.4%}")
    print(f"missed: predicted {advice.predicted_miss_rate:.2%}, found {miss_rate:.2%}")
    assert false_rate == pytest.approx(advice.predicted_false_rate, rel=1, abs=FALSE_RATE_ALLOWED)
    assert miss_rate == pytest.approx(advice.predicted_miss_rate, abs=0.05)
