"""`fetch-model` against a server on loopback, and what `check` says about the model."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stirwatch.cli.main import main
from stirwatch.settings.objects import SHA256, WEIGHTS
from tests.support.broker import free_port

PEOPLE_ONLY = "hooks: {phone: {objects: [person], command: [cat]}}"


@pytest.fixture
def mirror(model, tmp_path, monkeypatch):
    """The folder that is served, and that `fetch-model` is pointed at."""
    folder = shutil.copytree(model, tmp_path / "mirror", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setenv("STIRWATCH_MODEL_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("STIRWATCH_DATA_DIR", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield folder
        server.shutdown()


@pytest.fixture
def check(tmp_path, capsys):
    def run(config):
        (tmp_path / "config.yaml").write_text(config)
        capsys.readouterr()
        return main(["check", "--config", str(tmp_path / "config.yaml")]), capsys.readouterr().err

    return run


def test_a_filter_is_refused_until_the_model_is_fetched(mirror, check, tmp_path):
    status, complaint = check(PEOPLE_ONLY)
    assert status == 78 and "hooks.phone.objects" in complaint and "fetch-model" in complaint
    assert main(["fetch-model"]) == 0
    assert sorted(path.name for path in (tmp_path / "data/model").iterdir()) == sorted(SHA256)
    assert check(PEOPLE_ONLY)[0] == 0
    assert "objects.enabled is false" in check(PEOPLE_ONLY + "\nobjects: {enabled: false}")[1]

    (tmp_path / "data/model" / WEIGHTS).write_bytes(b"")
    assert "damaged" in check(PEOPLE_ONLY)[1]
    assert main(["fetch-model"]) == 0 and check(PEOPLE_ONLY)[0] == 0
    shutil.rmtree(mirror)
    assert main(["fetch-model"]) == 0  # what is there needs no network


@pytest.mark.parametrize(
    ("weights", "cause"),
    [(None, "File not found"), (b"<html>Log in to this network", "wrong SHA-256")],
)
def test_a_failed_download_installs_nothing(mirror, check, tmp_path, capsys, weights, cause):
    (mirror / WEIGHTS).unlink()
    if weights:
        (mirror / WEIGHTS).write_bytes(weights)
    assert main(["fetch-model"]) == 1 and cause in capsys.readouterr().err
    assert not (tmp_path / "data").exists() and check("camera: door")[0] == 0


def test_a_mirror_that_is_down_or_misspelt_gets_one_line(mirror, capsys):
    assert main(["fetch-model", "--from", f"http://127.0.0.1:{free_port()}"]) == 1
    assert "can't fetch" in capsys.readouterr().err
    assert main(["fetch-model", "--from", "no-scheme"]) == 1
    assert "an address like" in capsys.readouterr().err


def test_a_named_folder_must_hold_the_model(model, check):
    assert check(f"{PEOPLE_ONLY}\nobjects: {{model: '{model}'}}")[0] == 0
    status, complaint = check("objects: {model: nowhere}")
    assert status == 78 and "objects.model" in complaint and "nowhere/FastestDet.param" in complaint
