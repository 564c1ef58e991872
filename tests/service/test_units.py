"""The unit files, as systemd's own tools judge them."""

import re
import shutil
import subprocess

import pytest

from tests.support.needs import need
from tests.system.debian import CHECKOUT

DEPLOY = CHECKOUT / "deploy"


@pytest.fixture(params=["stirwatch.service", "stirwatch@.service", "stirwatch-save@.service"])
def unit(request, tmp_path):
    """A copy whose program exists on this machine."""
    need(shutil.which("systemd-analyze"), "systemd-analyze")
    text = (DEPLOY / request.param).read_text()
    path = tmp_path / request.param.replace("@", "@garden")
    path.write_text(re.sub(r"/opt/stirwatch/current/bin/\w+", "/bin/true", text))
    return path


def analyze(*words):
    return subprocess.run(["systemd-analyze", *words], capture_output=True, text=True)


def test_it_verifies_and_a_misspelling_would_not(unit):
    done = analyze("verify", "--recursive-errors=no", unit)
    assert done.returncode == 0, done.stderr
    unit.write_text(unit.read_text().replace("ProtectHome", "ProtectHoem"))
    assert analyze("verify", "--recursive-errors=no", unit).returncode != 0


def test_exposure_is_at_most_2_5(unit):
    done = analyze("security", "--offline=true", "--threshold=25", unit)
    assert done.returncode == 0, done.stdout


def test_the_socket_for_saving_verifies():
    need(shutil.which("systemd-analyze"), "systemd-analyze")
    done = analyze("verify", "--recursive-errors=no", DEPLOY / "stirwatch-save.socket")
    assert done.returncode == 0, done.stderr


def test_the_template_differs_only_in_its_names():
    template = (DEPLOY / "stirwatch@.service").read_text()
    for instance, single in ("/%i.yaml", "/stirwatch.yaml"), ("-%i", ""), (" %i", ""):
        template = template.replace(instance, single)
    assert template == (DEPLOY / "stirwatch.service").read_text()


def test_scripts_pass_shellcheck():
    need(shutil.which("shellcheck"), "shellcheck")
    scripts = [DEPLOY / "install.sh", *CHECKOUT.glob("tests/system/*.sh")]
    done = subprocess.run(["shellcheck", *scripts], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
