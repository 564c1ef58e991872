"""The installer in a tree that isn't booted, as when an SD card image is prepared."""

import os
import subprocess

import av
import pytest

from stirwatch.settings.loader import load_settings
from stirwatch.settings.passwords import password_matches
from tests.support.videos import walker_frames, write_video
from tests.system.debian import CHECKOUT, INSTALL, run_at_terminal, run_in


def check_libraries(root):
    """The system's numpy, which picamera2 was built against, and not the system's old PyAV."""
    code = "import av, numpy; print(av.__file__, numpy.__file__)"
    pyav, numpy = run_in(root, f"/opt/stirwatch/current/bin/python -c '{code}'").stdout.split()
    assert pyav.startswith("/opt/stirwatch/") and numpy.startswith("/usr/lib/python3/")


def test_a_32_bit_system_is_refused(tmp_path):
    script = tmp_path / "install.sh"
    text = (CHECKOUT / "deploy/install.sh").read_text()
    # Cut off before its first change to this machine, in case the refusal is ever lost.
    checks = text[: text.index("missing_packages()")]
    script.write_text(f"getconf() {{ echo 32; }}\n{checks}\ncheck_system")
    done = subprocess.run(["sh", script], capture_output=True, text=True)
    assert done.returncode == 1
    assert "this is a 32-bit OS" in done.stderr


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_install_upgrade_and_uninstall(trixie):
    config, footage = trixie / "etc/stirwatch/stirwatch.yaml", trixie / "var/lib/stirwatch/a.mp4"
    wanted = trixie / "etc/systemd/system/multi-user.target.wants"
    assert "http://127.0.0.1:8642/, from this machine only" in run_in(trixie, INSTALL).stdout
    assert load_settings(config).web.host == "127.0.0.1"
    assert (trixie / "etc/systemd/system/stirwatch-save.socket").exists()
    assert (wanted / "stirwatch.service").is_symlink()
    assert config.stat().st_mode & 0o777 == 0o640
    assert "\n  dir: /var/lib/stirwatch\n" in config.read_text()
    assert "\n  path: /run/stirwatch/events.sock\n" in config.read_text()
    kernels = {path: path.stat().st_mtime for path in (trixie / "var/cache/stirwatch").iterdir()}
    assert kernels
    check_libraries(trixie)

    def releases():
        return sorted(trixie.glob("opt/stirwatch/*"))

    first = releases()
    config.write_text("sourse: {}\n")
    refused = run_in(trixie, INSTALL, check=False)
    assert refused.returncode == 1
    assert "nothing was changed" in refused.stdout
    assert releases() == first

    config.write_text("camera: mine\n")
    footage.write_text("a clip")
    run_in(trixie, f"{INSTALL} --camera garden; {INSTALL}")
    assert len(releases()) == len(first)
    assert releases() != first
    assert all(path.stat().st_mtime == made for path, made in kernels.items() if path.is_file())
    assert (wanted / "stirwatch@garden.service").is_symlink()
    assert "garden.yaml: ok" in run_in(trixie, "stirwatch check --camera garden").stdout

    garden = config.with_name("garden.yaml")
    garden.write_text("camera: my garden\n")
    (trixie / "run/stirwatch-garden").mkdir()
    run_in(trixie, f"{INSTALL} --camera shed; {INSTALL} --remove-camera garden")
    assert sorted(path.name for path in wanted.glob("stirwatch*")) == [
        "stirwatch.service",
        "stirwatch@shed.service",
    ]
    assert not garden.exists() and not (trixie / "run/stirwatch-garden").exists()
    for name in "garden", "stirwatch", "../shed":
        assert run_in(trixie, f"{INSTALL} --remove-camera {name}", check=False).returncode == 1
    run_in(trixie, f"{INSTALL} --camera garden")
    assert garden.read_text() == "camera: my garden\n"

    run_in(trixie, f"{INSTALL} --uninstall; {INSTALL} --uninstall")
    left = [*trixie.glob("etc/systemd/**/stirwatch*"), *trixie.glob("usr/local/bin/stirwatch")]
    assert [*left, *wanted.glob("stirwatch*"), *trixie.glob("opt/*")] == []
    assert (config.read_text(), footage.read_text()) == ("camera: mine\n", "a clip")


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_bookworm_offers_the_page_keeps_its_numpy_and_records(bookworm):
    answers = [
        answer
        for password in ("short", "correct horse")
        for answer in (("[y/N]", "y"), ("New password", password), ("Once more", password))
    ]
    shown = run_at_terminal(bookworm, INSTALL, answers)
    assert ".local:8642/" in shown and "horse" not in shown
    config = bookworm / "etc/stirwatch/stirwatch.yaml"
    web = load_settings(config).web
    assert web.host == "0.0.0.0" and password_matches("correct horse", web.password_hash)
    assert config.stat().st_mode & 0o777 == 0o640 and config.stat().st_gid != 0

    check_libraries(bookworm)
    if os.environ.get("STIRWATCH_MODEL"):
        (bookworm / "share/people.yaml").write_text(
            "hooks: {a: {objects: [person], command: [cat]}}"
        )
        run_in(bookworm, "runuser -u stirwatch -- stirwatch check --config /share/people.yaml")
    write_video(bookworm / "share/walk.mkv", walker_frames(10), codec="mpeg4", b="4M")
    (bookworm / "share/walk.yaml").write_text(
        "source: {type: file, path: /share/walk.mkv}\nstorage: {dir: /srv/footage}\n"
    )
    run_in(bookworm, "stirwatch run --config /share/walk.yaml")
    (clip,) = bookworm.glob("srv/footage/clips/*/*.mp4")
    with av.open(clip) as container:
        assert len(list(container.decode())) > 80
    assert len(list(bookworm.glob("srv/footage/snapshots/*/*.jpg"))) == 2
