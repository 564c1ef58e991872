from pathlib import Path

import pytest

from stirwatch.model.errors import ConfigError
from stirwatch.settings.loader import load_settings, parse_settings
from stirwatch.settings.root import Settings
from stirwatch.settings.units import parse_duration, parse_size
from tests.support.daemon import stirwatch

CLEAN = "camera: Tür\nrecording:\n  pre_roll: 2s\n  enabled: false\n"
ZONE = "detection:\n  zones:\n    path:\n      points:\n        - [0, 0]\n        - [1, 0]\n"

C4 = {
    "misspelt key": ("recording:\n  pre_rol: 3s\n", ":2: recording.pre_rol", "mean pre_roll?"),
    "Motion's key": ("detection:\n  treshold: 3\n", ":2: detection.treshold", "sensitivity?"),
    "misspelt value": ("\nrecording:\n  enabled: ture\n", ":3: recording.enabled", "mean true?"),
    "key twice": ("web:\n  port: 1\n  port: 2\n", ":3: web.port", "twice, first on line 2"),
    "zone": (ZONE + "        - [1, 240]\n", ":7: detection.zones.path.points.2", "outside"),
    "missing file": ("source:\n  type: file\n  path: no.mp4\n", ":3: source.path", "no.mp4"),
}


def refusal(text):
    with pytest.raises(ConfigError) as caught:
        parse_settings(text)
    return str(caught.value)


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(("text", "place", "cause"), C4.values(), ids=C4)
def test_is_refused_with_line_key_and_cause(tmp_path, command, text, place, cause):
    path = tmp_path / "bad.yaml"
    path.write_text(text)
    result = stirwatch(command, "--config", path)
    assert (result.returncode, result.stdout) == (78, "")
    (line,) = result.stderr.splitlines()
    assert f"{path}{place}: " in line
    assert cause in line


def test_check_accepts_a_good_file_and_refuses_a_missing_one(tmp_path):
    (tmp_path / "good.yaml").write_text(CLEAN)
    assert stirwatch("check", "--config", tmp_path / "good.yaml").returncode == 0
    missing = stirwatch("check", "--config", tmp_path / "none.yaml")
    assert missing.returncode == 78
    assert "none.yaml: can't read the configuration: No such file" in missing.stderr


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "source:\nweb: {}\nschedule:\n"])
def test_every_key_has_a_default(text):
    assert parse_settings(text) == Settings()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n{CLEAN}...\n".encode(),
        CLEAN.replace("2s", "'2000 ms'  # enough").replace("false", "Off").encode(),
        CLEAN.replace("2s", "2").replace("false", '"no"').encode(),
    ],
)
def test_a_file_as_people_save_and_type_it(data):
    assert parse_settings(data) == parse_settings(CLEAN) != Settings()


def test_the_settings_type_decides_not_yamls_guess():
    settings = parse_settings(
        "camera: no\nmqtt: {username: on, password: 0123, port: 01883}\n"
        "schedule: [{start: 22:00, end: 06:30}]\ndetection: {min_size: 0.5%, sensitivity: 1e-1}"
    )
    assert (settings.camera, settings.mqtt.password, settings.mqtt.port) == ("no", "0123", 1883)
    assert settings.schedule[0].start == "22:00"
    assert (settings.detection.min_size, settings.detection.sensitivity) == (0.005, 0.1)


def test_a_bare_section_is_present_and_a_null_one_is_not():
    assert parse_settings("mqtt:\n").mqtt is not None
    assert parse_settings("mqtt: null\n").mqtt is None


def test_paths_start_from_the_files_folder(tmp_path):
    (tmp_path / "a.yaml").write_text("storage: {dir: footage}\nsocket: {path: ~/s.sock}")
    settings = load_settings(tmp_path / "a.yaml")
    assert settings.storage.dir == tmp_path / "footage"
    assert settings.socket.path == Path.home() / "s.sock"


def test_anchors_and_merges():
    zones = parse_settings(
        "detection:\n  zones:\n"
        "    a: &a {points: [[0, 0], [1, 0], [1, 1]], sensitivity: 0.2}\n"
        "    b: {<<: *a, sensitivity: 0.9}\n"
    ).detection.zones
    assert (zones["b"].points, zones["b"].sensitivity) == (zones["a"].points, 0.9)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("storage: {max_age: 30}", "30 needs a unit"),
        ("storage: {max_age: 1M}", "not a duration"),
        ("storage: {max_size: 8}", "at least 1MB"),
        ("storage:\n  max_size: 1,5GB", "not a size"),
        ("recording: {pre_roll: -1s}", "not a duration"),
        ("detection:\n  sensitivity: 0,5", "decimal point"),
        ("detection: {sensitivity: .nan}", "must be a number"),
        ("detection: {sensitivity: 50}", "from 0 to 1"),
        ("web: {port: 80.5}", "whole number"),
        ("web:\nport: 80", "check the indentation: did you mean web.port"),
        ("web:\n  port:80", "a space after each colon"),
        ("web:\n\tport: 80", ":2: not valid YAML: there is a tab"),
        ("web:\n\xa0\xa0port: 80", ":2: this line has a no-break space"),
        ("camera:\xa0a\nweb:\n  port: 80", ":1: this line has a no-break space"),
        ("source: {type: picam}", "did you mean picamera?"),
        ("camera: #1", "quote one that starts with #"),
        ("camera: !secret name", "tags are not supported"),
        ("camera: a\n---\ncamera: b", ":2: a second document"),
        ("camera: a\n\ncamera: Tür".encode("latin-1"), ":3: this is not UTF-8"),
        ("detection: {zones: {a: {sensitivity: 1}}}", "needs `points`"),
        ("schedule: [{start: 7pm}]", "schedule.0.start: must be a 24-hour time"),
    ],
)
def test_mistakes_name_their_cause(text, expected):
    assert expected in refusal(text)


def test_all_mistakes_are_reported_at_once():
    assert len(refusal("camra: a\nweb: {port: x, enabled: 3}").splitlines()) == 3


@pytest.mark.parametrize(
    "text",
    [
        "source: {type: url, url: 'ftp://me:hunter2@cam/'}",
        "source:\n  url: rtsp://me:hunter2@cam: x\n",
        "source:\n  url:rtsp://me:hunter2@cam\n  type: url",
        "source: {url:rtsp://me:hunter2@cam}",
        "mqtt:\n  password: *hunter2",
        "mqtt:\n  password: !hunter2",
    ],
)
def test_secrets_are_not_quoted_back(text):
    assert "hunter2" not in refusal(text)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("#" * 128_001, "128kB"),
        ("[" * 100_000, "16 levels"),
        ("camera: " + "x" * 5000, "4096 characters"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99)),
            "20000",
        ),
        ("web: &w {<<: *w}", "no finished anchor"),
        ("hooks:\n" + "".join(f" h{n}:\n" for n in range(9000)), "at most 16 entries"),
    ],
    ids=["size", "nesting", "value", "aliases", "cycle", "entries"],
)
def test_limits(text, limit):
    assert limit in refusal(text)


def test_an_endless_file_is_refused():
    with pytest.raises(ConfigError, match="over the limit"):
        load_settings(Path("/dev/zero"))


def test_units():
    durations = {"3s": 3, "500ms": 0.5, "1h 30min": 5400, "1m30s": 90, "14 Days": 1209600, "0": 0}
    assert {text: parse_duration(text) for text in durations} == durations
    sizes = {"8GB": 8 * 10**9, "1.5 gb": 1_500_000_000, "64MiB": 2**26, "2G": 2 * 10**9, "10": 10}
    assert {text: parse_size(text) for text in sizes} == sizes


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("web: {password: hunter2}", "set it with `stirwatch password`"),
        ("cameras:\n  door: {}\n  garden: {}", "install.sh --camera NAME"),
        ("# Motion\ndaemon off\n; pid_file value\nwidth 640\n", "`stirwatch from-motion "),
        ("netcam_url rtsp://me:hunter2@cam/\n", "`stirwatch from-motion "),
        ("# @enabled on\ncamera camera-1.conf\n", "`stirwatch from-motion "),
        ("camera: door\nthreshold 1500\n", "not valid YAML"),
    ],
)
def test_hints_point_to_the_real_cure(text, hint):
    assert hint in refusal(text)
