"""The real model on real footage, as `scan` runs it."""

import json

import numpy as np
import pytest

from stirwatch.analysis.objects.crops import Crop
from stirwatch.analysis.objects.network import SIDE_PX, Network
from stirwatch.camera.file import FileSource
from stirwatch.cli.main import main
from stirwatch.cli.scan_outputs import Scan
from stirwatch.settings.loader import parse_settings
from tests.benchmarks.objects import events_of
from tests.support.labelled import require, scene_path


def hall():
    require("sbi-HallAndMonitor")
    return scene_path("sbi-HallAndMonitor")


def scanned(video, **config):
    settings, records = parse_settings(json.dumps(config, default=str)), []
    scan = Scan(settings)
    scan.bus.subscribe(records.append)
    scan.run(FileSource(video, settings))
    return records, scan.stats.totals()[0].get("inferences", 0)


def test_a_walker_is_announced_once_as_a_person_for_a_few_inferences(model):
    records, inferences = scanned(hall(), objects={"model": model})
    found = [record for record in records if record.type == "object"]
    assert {record.kind for record in found} == {"person"}
    tracks = [each.track for each in found]
    assert len(set(tracks)) == len(tracks) and tracks[0] == records[0].tracks[0].track
    assert records[0].type == "motion_start" and records[-1].objects == ("person",)
    assert inferences <= 10


@pytest.mark.parametrize("scene", ["cmpen454-ADeerBackyard", "night-fox", "shop-balloons"])
def test_animals_and_balloons_are_never_a_person(model, scene):
    require(scene)
    events, inferences = events_of(scene, model)
    nobody = [event for event in events if event.group == "others"]
    assert inferences and not any("person" in event.objects for event in nobody)
    assert nobody or scene == "shop-balloons"  # no label never cancels an event


def test_the_model_never_sees_a_privacy_zone(model, monkeypatch):
    crops, hidden_luma, around, detect = [], [], Crop.around, Network.detect

    def note_crop(box, picture):
        crops.append((around(box, picture), picture.height))
        return crops[-1][0]

    def note_pixels(network, pixels):
        crop, height = crops[-1]
        rows = int((0.3 * height - 4 - crop.top) / crop.height * SIDE_PX)
        if rows > 0:
            hidden_luma.append(np.frombuffer(pixels, np.uint8).reshape(SIDE_PX, -1)[:rows].max())
        return detect(network, pixels)

    monkeypatch.setattr(Crop, "around", note_crop)
    monkeypatch.setattr(Network, "detect", note_pixels)
    ceiling = {"points": [[0, 0], [1, 0], [1, 0.3], [0, 0.3]]}
    scanned(hall(), objects={"model": model}, privacy={"ceiling": ceiling})
    assert hidden_luma and set(hidden_luma) == {16}


def test_scan_uses_an_installed_model_unasked_and_filters_by_kind(
    model, tmp_path, monkeypatch, capfd
):
    def scan(*options):
        status, printed = main(["scan", str(hall()), "--json", *options]), capfd.readouterr()
        records = [json.loads(line) | {"time": 0} for line in printed.out.splitlines()]
        return status, records, printed.err

    status, _, complaint = scan("--objects", "person")
    assert status == 1 and "stirwatch fetch-model" in complaint
    (tmp_path / "model").symlink_to(model)
    monkeypatch.setenv("STIRWATCH_DATA_DIR", str(tmp_path))
    _, records, _ = scan()
    assert records[-1]["objects"] == ["person"]
    assert scan("--objects", "animal,person")[1] == records
    assert scan("--objects", "vehicle", "--clips", str(tmp_path / "clips"))[:2] == (0, [])
    assert not list((tmp_path / "clips").iterdir())
