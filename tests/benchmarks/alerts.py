"""The real daemon with the object model: what it costs while idle, and how soon a hook hears."""

import argparse
import os
import tempfile
import time
from datetime import datetime
from pathlib import Path

from tests.support.daemon import Daemon
from tests.support.proc import cpu_s, resident_mib, threads
from tests.support.receiver import receiver
from tests.support.site import scene
from tests.support.street import VISITOR_AT_S, street_and_porch


def idle(folder, model, seconds):
    """Both at once, so that they meet the same load."""
    still, daemons = scene(folder, walks=()), {}
    try:
        for name, objects in ("without", {}), ("with", {"model": model}):
            (folder / name).mkdir()
            daemons[name] = Daemon(folder / name, still | {"objects": objects})
            daemons[name].wait_until_watching()
        time.sleep(5)
        before_s = {name: cpu_s(daemon.process.pid) for name, daemon in daemons.items()}
        time.sleep(seconds)
        for name, daemon in daemons.items():
            pid = daemon.process.pid
            print(
                f"Idle {name} the model: {(cpu_s(pid) - before_s[name]) / seconds * 1000:.1f} ms "
                f"of CPU a second, {resident_mib(pid):.1f} MiB, {threads(pid)} threads, "
                f"{daemon.status()['counts'].get('inferences', 0)} inferences"
            )
    finally:
        for daemon in daemons.values():
            daemon.kill()


def alert(folder, model):
    with receiver() as server:
        hook = {"records": ["snapshot"], "objects": ["person"], "url": server.url, "body": "file"}
        config = street_and_porch(folder) | {"objects": {"model": model}, "hooks": {"phone": hook}}
        daemon = Daemon(folder, config)
        daemon.wait()
    start = daemon.find("motion_start")[0]
    came_unix_s = (
        datetime.fromisoformat(start["time"]).timestamp() - start["offset_s"] + VISITOR_AT_S
    )
    delays = ", ".join(f"{each.unix_s - came_unix_s:.1f} s" for each in server.requests)
    print(f"A people-only hook got {len(server.requests)} picture(s), {delays} after he came")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="how long to watch it idle")
    seconds = parser.parse_args().seconds
    if not (model := os.environ.get("STIRWATCH_MODEL")):
        raise SystemExit("set STIRWATCH_MODEL to the object model's folder")
    with tempfile.TemporaryDirectory(prefix="sw-") as folder:
        idle(Path(folder), model, seconds)
        alert(Path(folder), model)
