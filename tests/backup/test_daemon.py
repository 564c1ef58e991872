"""The backup of the real process."""

import json
import os
import random
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from tests.backup.rig import assert_pieces_make_the_start_of, contents, pictures
from tests.storage.volumes import fill, tmpfs
from tests.support.daemon import stirwatch
from tests.support.waiting import wait_until


def stored(daemon):
    """What the destination should hold, besides early video."""
    files = contents(daemon.storage / "clips") | contents(daemon.storage / "snapshots")
    return {f"test/{name}": data for name, data in files.items()}


def finished(nas):
    return {name: data for name, data in contents(nas).items() if "/early/" not in name}


def test_a_thief_leaves_the_snapshot_and_the_video_so_far(start_daemon, nas):
    daemon = start_daemon({"backup": {"to": nas}})
    daemon.wait_until_watching()
    daemon.request("trigger", duration_s=120)
    wait_until(lambda: len(list(nas.rglob("early/*.mp4"))) >= 2 and list(nas.rglob("*-start.jpg")))
    daemon.kill()
    assert not daemon.find("clip")
    pieces = [path.read_bytes() for path in sorted(nas.rglob("early/*.mp4"))]

    nas.rename(away := nas.with_name("away"))
    again = start_daemon({"backup": {"to": nas}})
    clip = again.wait_for("clip", interrupted=True)
    whole = (again.storage / clip["path"]).read_bytes()
    held = assert_pieces_make_the_start_of(whole, pieces)
    assert held > len(pictures(whole)) / 2 and sum(map(len, pieces)) < 2 * len(whole)

    again.wait_for("health", problem="backup", ok=False)
    assert again.status()["backup"]["files"] >= 1
    assert "backup    files waiting: " in stirwatch("status", "--socket", again.socket_path).stdout
    with urllib.request.urlopen(again.status()["web_url"].rstrip("/") + "/metrics") as answer:
        lines = answer.read().decode().splitlines()
    gauges = [line for line in lines if line.startswith("stirwatch_backup_backlog_")]
    assert len(gauges) == 2 and all(float(line.split()[-1]) > 0 for line in gauges)
    away.rename(nas)
    again.wait_for("health", problem="backup", ok=True)
    assert again.stop() == 0
    assert {n: d for n, d in finished(nas).items() if n[0] != "."} == stored(again)


def test_without_a_destination_none_of_it_is_loaded():
    code = "import json, sys, stirwatch.app; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert "stirwatch.app" in loaded and "stirwatch.outputs.backup" not in loaded


@pytest.mark.slow
def test_twenty_kills_among_outages_and_a_full_disk_lose_nothing(start_daemon, server, nas):
    Path(os.environ["RCLONE_CONFIG"]).write_text(server.config)
    config = {"backup": {"to": "nas:"}, "events": {"quiet_gap": "1s"}}
    chance, seen, caught = random.Random(1), {}, 0
    with tmpfs(nas, "60m"):
        server.start()
        for kill in range(20):
            # Slow enough that most kills land in the middle of an upload.
            daemon = start_daemon(config, env={"RCLONE_BWLIMIT": "100k"})
            daemon.wait_until_watching()
            daemon.request("trigger", duration_s=chance.uniform(0.5, 3))
            time.sleep(chance.uniform(0.2, 3))
            if kill % 5 == 1:
                server.stop()
                time.sleep(chance.uniform(0, 2))
                server.start()
            elif kill % 10 == 3:
                with suppress(OSError):  # an upload may take the last bytes first
                    fill(nas / ".other")
            elif kill % 10 == 5:
                (nas / ".other").unlink()
            time.sleep(chance.uniform(0, 2))
            caught += bool(list(nas.glob(".stirwatch-*")))
            daemon.kill()
            originals = stored(daemon)
            for path in nas.glob("test/**/*.*"):
                name, facts = str(path.relative_to(nas)), path.stat()
                assert seen.setdefault(name, facts.st_ino) == facts.st_ino, f"{name} was replaced"
                assert "/early/" in name or path.read_bytes() == originals[name]
        daemon = start_daemon(config)
        daemon.wait_until_watching()
        daemon.request("disarm")
        time.sleep(5)  # for the clip of any event that had begun
        wait_until(lambda: not list((daemon.storage / "partial").iterdir()))
        wait_until(
            lambda: not daemon.status()["problems"] and not daemon.status()["backup"]["files"], 300
        )
        wait_until(lambda: not list(nas.glob(".stirwatch-*")))
        assert finished(nas) == stored(daemon)
        assert seen.keys() <= contents(nas).keys() and not daemon.find("backup_missed")
        pieces = [pictures(path.read_bytes()) for path in nas.rglob("early/*")]
        print(f"{len(stored(daemon))} files, {len(pieces)} pieces, {caught} kills during an upload")
        assert len(stored(daemon)) >= 40 and pieces and caught >= 5
        server.stop()
