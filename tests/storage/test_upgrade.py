"""What the first release stored, made here by that release's own code, opens whole."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from stirwatch.settings.loader import load_settings
from stirwatch.storage.layout import CATALOGUE
from tests.recording.numbered import unbroken
from tests.recording.rig import Rig
from tests.storage.invariants import check_folder
from tests.support.needs import need

FIRST_RELEASE = "b962ce0"
CONFIG = """\
camera: porch
source: {{type: url, url: "rtsp://me:secret@127.0.0.1:9/main", transport: udp}}
detection:
  zones:
    door: {{points: [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}}
events: {{quiet_gap: 4s, max_length: 2min}}
recording: {{pre_roll: 1s, post_roll: 1s}}
storage: {{dir: {folder}/s, max_size: 50MB, max_age: 30d}}
socket: {{path: {folder}/s.sock}}
hooks:
  note: {{command: [/bin/true, "{{file}}"], records: [clip]}}
"""


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    """Runs Python with that code in place of today's."""
    code, repository = tmp_path_factory.mktemp("first-release"), Path(__file__).parents[2]
    command = ["git", "-c", "safe.directory=*", "archive", FIRST_RELEASE]
    archive = subprocess.run(command, cwd=repository, capture_output=True)
    need(archive.returncode == 0, f"a git clone with the commit {FIRST_RELEASE}")
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
    shutil.copy(Path(__file__).with_name("made_by_first_release.py"), code)

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": f"{code}:{code}/daemon"}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=code, env=environment, capture_output=True, text=True)

    return run


@pytest.fixture
def config(tmp_path):
    (tmp_path / "stirwatch.yaml").write_text(CONFIG.format(folder=tmp_path))
    return tmp_path / "stirwatch.yaml"


def test_its_configuration_and_its_example_are_read_as_before(first_release, config, tmp_path):
    checked = first_release("-m", "stirwatch", "check", "--config", config)
    assert checked.returncode == 0, checked.stderr
    settings = load_settings(config)
    assert (settings.camera, settings.source.transport) == ("porch", "udp")
    assert (list(settings.detection.zones), list(settings.hooks)) == (["door"], ["note"])
    assert (settings.events.quiet_gap_s, settings.storage.max_age_s) == (4, 30 * 86400)
    config.write_text(first_release("-m", "stirwatch", "example").stdout)
    assert "#max_size: 8GB" in config.read_text()
    assert load_settings(config).storage.max_size_bytes == 8 * 10**9


def test_its_folder_opens_whole_with_the_open_clip_salvaged(first_release, config, tmp_path):
    made = first_release("made_by_first_release.py", config)
    assert made.returncode == 0, made.stderr
    made, root = json.loads(made.stdout), tmp_path / "s"
    cut_off, *whole = made["events"]
    with closing(sqlite3.connect(root / CATALOGUE)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        ages = db.execute("SELECT id, aged_from FROM events ORDER BY id").fetchall()

    with Rig(root, storage={"max_size": "50MB", "max_age": "30d"}) as rig:
        rig.wait_for("motion_end", event=cut_off["event"], reason="interrupted")
        rig.settle()
        salvaged, *listed = json.loads(msgspec.json.encode(rig.store.events()))
        (disarmed,) = rig.store.blind_spans(0, made["unix_s"] + 3600)
    records, clips = check_folder(root)

    assert records == made["records"] + rig.records
    assert [record["seq"] for record in records] == list(range(1, len(records) + 1))
    assert len(whole) == 3 and [{key: now[key] for key in whole[0]} for now in listed] == whole
    assert salvaged["interrupted"] and salvaged["zones"] == ["door"]
    assert salvaged["snapshots"] == cut_off["snapshots"] and disarmed.cause == "disarmed"
    played = clips[salvaged["clips"][0]]
    assert unbroken(played.numbers) and played.duration_s >= 4
    with closing(sqlite3.connect(root / CATALOGUE)) as db:
        assert db.execute("SELECT id, aged_from FROM entries ORDER BY id").fetchall() == ages
    assert all(age for _, age in ages)

    # It would delete what is kept, and never a segment, so it has to leave the folder alone.
    assert "a later release" in first_release("made_by_first_release.py", config).stderr
