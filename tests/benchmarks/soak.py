"""A day of video through the real daemon at full speed, while things go wrong around it.

It has two streams, and objects, activity and backup are on. Socket clients and viewers
 come and go, the broker restarts, the configuration is reloaded, the
camera drops out, the clock steps, and another program fills the disk, which is a small tmpfs.
It needs root, to mount that, mosquitto, and the object model's folder in $STIRWATCH_MODEL.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from stirwatch.model.errors import StirwatchError
from tests.benchmarks.soak_daemon import FPS, VISIT_EVERY_S
from tests.support import proc
from tests.support.broker import Broker
from tests.support.daemon import Daemon

ROUND_S = 0.5
# What may be added between the second and the last quarter of the run.
ALLOWANCES = {proc.own_mib: 5, proc.threads: 2, proc.descriptors: 3}


def visit(daemon, number):
    """A viewer, a look at the events, and two socket clients, of which one never reads."""
    status = daemon.status()
    with daemon.connect() as deaf, daemon.connect() as replaying:
        deaf.sendall(b'{"cmd": "masks"}\n')
        replaying.sendall(b'{"cmd": "replay", "from_seq": %d}\n' % max(0, status["last_seq"] - 500))
        replaying.recv(4096)
        page = ("stream.mjpg", "api/live", "api/events", "metrics")[number % 4]
        with build_opener(ProxyHandler({})).open(status["web_url"] + page, timeout=30) as response:
            response.read1()
            time.sleep(ROUND_S)
    return status


def disturb(daemon, broker, ballast, number):
    match number % 24:
        case 2:
            broker.stop()
        case 4:
            broker.start()
        case 8:
            daemon.reload()
        case 12 | 13 | 14:  # it also takes whatever retention frees
            with suppress(OSError), ballast.open("ab", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))
        case 15:
            ballast.unlink()


def drive(daemon, broker, ballast, duration_s):
    """Samples of the process's resources, and its last status."""
    samples, status = [], None
    for number in itertools.count():
        try:
            samples.append({gauge: gauge(daemon.process.pid) for gauge in ALLOWANCES})
            status = visit(daemon, number)
            disturb(daemon, broker, ballast, number)
        except (OSError, TypeError, AssertionError, StirwatchError):
            daemon.wait(30)  # in order only if it has come to the end of its video
            return samples, status
        if number % 120 == 0:
            print(f"{status['counts'].get('frames', 0) / FPS / duration_s:4.0%}", flush=True)


def verdicts(daemon, samples, duration_s):
    records = daemon.records
    events = {
        kind: {r["event"] for r in daemon.find(kind)} for kind in ("motion_start", "motion_end")
    }
    explained = {r["event"] for r in records if r["type"] in ("clip", "clip_failed")}
    started, visits = events["motion_start"], duration_s // VISIT_EVERY_S
    yield f"exit status {daemon.process.returncode}", daemon.process.returncode == 0
    yield "no traceback", "Traceback" not in daemon.log()
    yield f"{len(started)} events for {visits:.0f} visits", abs(len(started) - visits) <= 1
    yield "every event ended", started == events["motion_end"]
    yield f"{len(started - explained)} events with neither clip nor reason", started <= explained
    in_order = [r["seq"] for r in records] == list(range(1, len(records) + 1))
    yield f"{len(records)} records, none lost or repeated", in_order
    yield f"{len(daemon.find('activity'))} stretches of activity", bool(daemon.find("activity"))
    clips, copied = len(daemon.find("clip")), len(list((daemon.folder / "copies").rglob("*.mp4")))
    yield f"{copied} videos copied, for {clips} clips", copied >= clips / 2
    quarter = len(samples) // 4
    for gauge, allowance in ALLOWANCES.items():
        medians = [
            statistics.median(sample[gauge] for sample in samples[at * quarter :][:quarter])
            for at in range(4)
        ]
        listed = ", ".join(f"{median:.1f}" for median in medians)
        yield f"{gauge.__name__} by quarter: {listed}", medians[3] - medians[1] <= allowance


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24, help="of video; at least 0.25")
    duration_s = max(0.25, parser.parse_args().hours) * 3600
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sw-")))
        (disk := folder / "disk").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk], check=True)
        stack.callback(subprocess.run, ["umount", disk])
        (copies := folder / "copies").mkdir()
        broker = stack.enter_context(Broker(folder))
        config = {
            "storage": {"dir": disk / "storage"},
            "mqtt": broker.settings,
            "backup": {"to": copies},
            "objects": {"model": os.environ["STIRWATCH_MODEL"]},
            "source": {"type": "picamera"},  # whose two streams share one connection
            "events": {"confirm": "1s"},
        }
        command = [sys.executable, "-m", "tests.benchmarks.soak_daemon", str(duration_s)]
        daemon = Daemon(folder, config, command=command)
        stack.callback(daemon.kill)
        samples, status = drive(daemon, broker, disk / "ballast", duration_s)
        print("records:", dict(Counter(record["type"] for record in daemon.records)))
        print("problems:", dict(Counter(r["problem"] for r in daemon.find("health", ok=False))))
        print("drops:", status and status["drops"])
        results = list(verdicts(daemon, samples, duration_s))
        for text, holds in results:
            print(f"{'holds ' if holds else 'FAILED'}  {text}")
        if not all(holds for _, holds in results):
            sys.exit(daemon.log()[-3000:])


if __name__ == "__main__":
    main()
