"""What the web page, MQTT and hooks cost, and how fast they answer, in the real daemon at 640x480.

python -m tests.benchmarks.outputs [--seconds 60] [--events 100000]
"""

import argparse
import asyncio
import json
import re
import statistics
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stirwatch.app import App
from stirwatch.settings.loader import load_settings
from tests.storage.stock import stock
from tests.support import proc
from tests.support.broker import Broker
from tests.support.daemon import Daemon
from tests.support.site import LEFT, RIGHT, Site, scene, zones
from tests.support.waiting import wait_until

SIZE = (640, 480)
TIMED = [sys.executable, "-m", __spec__.name]
VIEWERS = ["/api/live"] * 3 + ["/stream.mjpg"] * 2


@contextmanager
def running(folder, config, **options):
    daemon = Daemon(Path(tempfile.mkdtemp(dir=folder)), config, **options)
    try:
        daemon.wait_until_watching()
        yield daemon
    finally:
        daemon.kill()


def cpu_s(daemon):
    return proc.whole_cpu_s(daemon.process.pid)


def idle_cost(folder, broker, seconds):
    still = scene(folder, walks=(), size=SIZE)
    off = still | {"web": {"enabled": False}}
    everything = still | {"mqtt": broker.settings, "hooks": {"hook": {"command": ["true"]}}}
    configs = {
        "nothing on": off,
        "nothing on, again (the noise)": off,
        "page on, never visited": still,
        "page visited and left, MQTT, a hook": everything,
    }
    with ExitStack() as stack:
        daemons = [stack.enter_context(running(folder, config)) for config in configs.values()]
        with Site(daemons[-1]).open("/api/live") as stream:
            stream.readline()
        time.sleep(1)
        before_s = [cpu_s(daemon) for daemon in daemons]
        time.sleep(seconds)
        used_s = [cpu_s(daemon) - was_s for daemon, was_s in zip(daemons, before_s, strict=True)]
        print("Idle, side by side, decoding included")
        for name, daemon, own_s in zip(configs, daemons, used_s, strict=True):
            cost = f"{1000 * own_s / seconds:6.2f} ms CPU a second, {own_s / used_s[0]:.3f}x"
            print(f"  {name:37}{cost}, {proc.resident_mib(daemon.process.pid):.0f} MiB")


def five_viewers(folder, busy, seconds):
    received = [0] * len(VIEWERS)

    def watch(site, index):
        with suppress(Exception), site.open(VIEWERS[index]) as stream:  # until the daemon is killed
            for line in stream:
                received[index] += line.startswith((b"data:", b"--frame"))

    with (
        running(folder, busy, command=TIMED) as alone,
        running(folder, busy, command=TIMED) as watched,
    ):
        for index in range(len(VIEWERS)):
            threading.Thread(target=watch, args=(Site(watched), index), daemon=True).start()
        wait_until(lambda: all(received))

        def totals():
            analysed = [daemon.status()["counts"]["frames_analysed"] for daemon in (alone, watched)]
            return [*analysed, cpu_s(alone), cpu_s(watched), *received]

        before = totals()
        time.sleep(seconds)
        unwatched, analysed, alone_s, watched_s, *seen = map(lambda a, b: a - b, totals(), before)
        print("Five viewers, beside a daemon with none")
        print(f"  frames analysed: {analysed}, and {unwatched} unwatched; each viewer got {seen}")
        print(f"  dropped: {watched.status()['drops'] or 'nothing'}")
        print(f"  CPU {watched_s / alone_s:.2f}x, {proc.resident_mib(watched.process.pid):.0f} MiB")


def latency(folder, broker, busy, seconds):
    heard_s = {"socket": [], "MQTT": []}

    def on_message(message):
        if message.topic == "stirwatch/timed/motion" and message.payload == b"ON":
            heard_s["MQTT"].append(time.monotonic())

    broker.listen(on_message)
    config = busy | {"camera": "timed", "mqtt": broker.settings}
    with running(folder, config, command=TIMED) as daemon:
        deadline_s = time.monotonic() + seconds
        with daemon.connect() as client, client.makefile("rb") as lines:
            while not heard_s["socket"] or time.monotonic() < deadline_s:
                if json.loads(lines.readline()).get("type") == "motion_start":
                    heard_s["socket"].append(time.monotonic())
        wait_until(lambda: len(heard_s["MQTT"]) >= len(heard_s["socket"]))
        frames_s = [float(text) for text in re.findall(r"decided (\S+)", daemon.log())]
    print("From the deciding frame's arrival to the client (goal: 20 ms)")
    for name, times_s in heard_s.items():
        ms = [1000 * (at - max(frame for frame in frames_s if frame < at)) for at in times_s]
        print(f"  {name:7}median {statistics.median(ms):.1f} ms, worst {max(ms):.1f}, n={len(ms)}")


def events_page(folder, busy, count):
    stock(folder / "stocked", count)
    with running(folder, busy | {"storage": {"dir": folder / "stocked", "max_size": "1TB"}}) as run:
        site = Site(run)
        stored = site.fetch("/api/status").json()["storage"]["events"]

        def timed(path):
            began_s = time.perf_counter()
            reply = site.fetch(path)
            print(f"  {path:42}{1000 * (time.perf_counter() - began_s):6.1f} ms")
            assert reply.status == 200
            return reply.json()

        print(f"The events page with {stored} events, each request's first time (goal: 100 ms)")
        days = [each["day"] for each in timed("/api/days")["days"]]
        oldest = timed(f"/api/events?day={days[-1]}")["events"]
        timed(f"/api/events?day={days[len(days) // 2]}&zone={oldest[0]['zones'][0]}")
        timed(f"/api/events?before={oldest[0]['event']}")
        timed("/api/events?zone=nowhere")


def run_timed_daemon(config_path):
    """The daemon, logging when each frame that starts an event arrived from the source."""
    app = App(load_settings(config_path))
    arrived_s, add = {}, app._recorder.add

    def on_packet(packet):
        arrived_s[packet.offset_s] = time.monotonic()
        add(packet)

    def on_highlight(highlight):
        if highlight.moment == "start":
            print(
                "decided",
                arrived_s[min(arrived_s, key=lambda s: abs(s - highlight.analysis.frame.offset_s))],
                flush=True,
            )

    app._recorder.add = on_packet
    app.analyser.highlights.subscribe(on_highlight)
    asyncio.run(app.run())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="for each timed part")
    parser.add_argument("--events", type=int, default=100_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Broker(folder := Path(name)) as broker:
        idle_cost(folder, broker, args.seconds)
        busy = scene(folder, size=SIZE) | zones(left=LEFT, right=RIGHT)
        five_viewers(folder, busy, args.seconds)
        latency(folder, broker, busy, args.seconds)
        events_page(folder, busy, args.events)


if __name__ == "__main__":
    if sys.argv[1:2] == ["run"]:
        run_timed_daemon(Path(sys.argv[-1]))
    else:
        main()
