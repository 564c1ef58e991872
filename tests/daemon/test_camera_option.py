import io

import pytest

from stirwatch.cli import options
from stirwatch.cli.main import main
from stirwatch.settings.loader import load_settings
from stirwatch.settings.passwords import password_matches


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setattr(options, "INSTALLED_CONFIG", tmp_path / "stirwatch.yaml")
    (tmp_path / "stirwatch.yaml").write_text("camera: Front door\n")
    (tmp_path / "broken.yaml").write_text("camra: x\n")
    return tmp_path


def test_a_command_reaches_the_camera_that_is_named(installed, start_daemon, capsys):
    garden = start_daemon({"camera": "Back garden"})
    (installed / "garden.yaml").write_text(garden.config_path.read_text())
    assert main(["disarm", "--camera", "garden"]) == 0
    assert not garden.status()["armed"]
    assert main(["arm", "--camera", "Back garden"]) == 0
    assert garden.status()["armed"]
    assert main(["check", "--camera", "Front door"]) == 0
    assert capsys.readouterr().out.endswith("stirwatch.yaml: ok\n")
    assert main(["check", "--camera", "broken"]) == 78


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--camera", "gardn"], "no camera is called 'gardn'; name one of those in"),
        (["--camera", "../stirwatch"], "(broken, stirwatch)"),
        (["--camera", "broken", "--config", "a.yaml"], "not allowed with"),
    ],
)
def test_another_camera_is_never_used_in_its_place(installed, capsys, words, message):
    with pytest.raises(SystemExit, match="2"):
        main(["check", *words])
    assert message in capsys.readouterr().err


def test_password_puts_one_cameras_page_on_the_network(installed, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"correct horse\n")))
    assert main(["password", "--network", "--camera", "Front door"]) == 0
    web = load_settings(installed / "stirwatch.yaml").web
    assert web.host == "0.0.0.0" and password_matches("correct horse", web.password_hash)
