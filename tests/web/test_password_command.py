import subprocess
import sys

import pytest
import yaml

from stirwatch.settings.editing import with_changes
from stirwatch.settings.loader import load_settings
from stirwatch.settings.passwords import password_matches


def set_password(*arguments, typed=b"correct horse\r\n"):
    command = [sys.executable, "-m", "stirwatch", "password", *arguments]
    return subprocess.run(command, input=typed, capture_output=True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "camera: Süd  # no web section, and no last newline",
        "web:\n",
        "web:   # later\n# port: 1\ncamera: a\n",
        "web: null\n",
        "web: {}\n",
        "web: {host: 0.0.0.0, port: 8642}\n",
        "web:\n    # the port\n    port: 1\ncamera: a\n",
        "\ufeffcamera: é\r\nweb:\r\n  port: 1\r\n",
        "web:\n  password_hash: old  # mine\n  port: 1\n",
        "web:\n  password_hash:\n  port: 1\n",
        '{"camera": "a"}',
    ],
)
def test_an_edit_changes_one_value_and_keeps_every_comment(text):
    edited = with_changes(text.encode(), {"web": {"password_hash": "a:b"}}).decode()
    before = yaml.safe_load(text) or {}
    web = (before.get("web") or {}) | {"password_hash": "a:b"}
    assert yaml.safe_load(edited) == before | {"web": web}
    assert edited.count("#") == text.count("#")
    assert "\r" not in text or edited.count("\r\n") == edited.count("\n")


def test_it_cures_a_file_that_was_refused_for_want_of_a_password(tmp_path):
    config, link = tmp_path / "camera.yaml", tmp_path / "link.yaml"
    config.write_text("web:\n  host: 0.0.0.0\n")
    config.chmod(0o640)
    link.symlink_to(config)
    assert set_password("--config", link).returncode == 0
    assert password_matches("correct horse", load_settings(config).web.password_hash)
    assert "horse" not in config.read_text()
    assert config.stat().st_mode & 0o777 == 0o640
    assert sorted(tmp_path.iterdir()) == [config, link] and link.is_symlink()


@pytest.mark.parametrize(
    ("text", "typed", "cause"),
    [
        ("camera: a\n", b"short\n", b"8 to 256"),
        ("camera: a\n", b"caf\xe9 au lait\n", b"UTF-8"),
        ("web: [", b"long enough\n", b"not valid YAML"),
        ("- hello\n", b"long enough\n", b"--print"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_the_file(tmp_path, text, typed, cause):
    config = tmp_path / "camera.yaml"
    config.write_text(text)
    result = set_password("--config", config, typed=typed)
    assert result.returncode and cause in result.stderr and b"Traceback" not in result.stderr
    assert config.read_text() == text


def test_print_gives_lines_to_paste():
    printed = yaml.safe_load(set_password("--print").stdout)
    assert password_matches("correct horse", printed["web"]["password_hash"])
