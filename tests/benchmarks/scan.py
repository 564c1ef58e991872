"""`scan` of a folder of 1080p files, against DVR-Scan tuned for speed. Wall time, on every core.

DVR-Scan brings its own OpenCV, so it is installed in an environment of its own, once.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
import venv
from pathlib import Path

import segcore
from tests.support.daemon import STIRWATCH
from tests.support.labelled import MissingFootage, scene_path

PEER = "dvr-scan-headless==1.8.2.1"
TUNED = "-so", "-df", "3", "-fs", "2"
TARGET = 2.0
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stirwatch-benchmarks"
# People on a campus from first to last, and an office that somebody enters towards the end.
SCENES = {"busy": ("vtest", 0), "quiet": ("cdnet-office", 150)}
FRAMES, FPS, COPIES = 600, 30, 2
DECODE = """
import av, multiprocessing, sys
def decode(path):
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for _ in container.decode(video=0):
            pass
with multiprocessing.get_context("fork").Pool() as pool:
    pool.map(decode, sys.argv[1:], 1)
"""


def dvr_scan():
    program = CACHE / PEER / "bin/dvr-scan"
    if not program.exists():
        venv.create(CACHE / PEER, with_pip=True)
        subprocess.run([program.with_name("pip"), "install", "--quiet", PEER], check=True)
    return program


def card():
    """H.264 as a camera writes it: 4 Mbit/s, no B-frames, and a keyframe every 2 s. Made once."""
    folder = CACHE / f"card-{FRAMES}x{COPIES}"
    folder.mkdir(parents=True, exist_ok=True)
    for load, (scene, first) in SCENES.items():
        copies = [folder / f"{number}-{load}.mp4" for number in range(COPIES)]
        if not all(path.exists() for path in copies):
            filters = f"trim=start_frame={first},setpts=N/{FPS}/TB,scale=1920:1080,format=yuv420p"
            command = ["ffmpeg", "-v", "error", "-y", "-i", scene_path(scene), "-vf", filters]
            command += ["-r", FPS, "-frames:v", FRAMES, "-c:v", "libx264", "-preset", "superfast"]
            command += ["-bf", 0, "-g", 2 * FPS, "-b:v", "4M", CACHE / "making.mp4"]
            subprocess.run(list(map(str, command)), check=True)
            for path in copies:
                shutil.copy(CACHE / "making.mp4", path)
            (CACHE / "making.mp4").unlink()
    return folder


def timed(command):
    """Wall seconds, CPU seconds, and what it printed."""
    before, started_s = os.times(), time.monotonic()
    done = subprocess.run(command, check=True, capture_output=True, text=True, cwd=CACHE)
    wall_s, after = time.monotonic() - started_s, os.times()
    cpu_s = after.children_user + after.children_system
    return wall_s, cpu_s - before.children_user - before.children_system, done.stdout


def targets(repeats=2):
    """Print the measurements, and return rows of (what, measured, target, whether it holds)."""
    segcore.prepare_kernels()
    folder = card()
    files = sorted(folder.iterdir())
    config = CACHE / "motion-only.yaml"  # the peer names no objects either
    config.write_text("objects: {enabled: false}\n")
    commands = {
        "scan": [*STIRWATCH, "scan", folder, "--json", "--config", config],
        "DVR-Scan": [dvr_scan(), "--ignore-user-config", *TUNED, "-i", *files],
        "decoding alone": [sys.executable, "-c", DECODE, *files],
    }
    rounds = [{name: timed(words) for name, words in commands.items()} for _ in range(repeats)]
    with_events = {json.loads(line)["file"] for line in rounds[0]["scan"][2].splitlines()}
    if len(with_events) != len(files) or not re.search(r"Detected \d+", rounds[0]["DVR-Scan"][2]):
        raise SystemExit("somebody is in every file, and one of the two programs missed them")
    print(f"{len(files)} files of {FRAMES} frames, 1080p at {FPS} fps, on {os.cpu_count()} cores")
    walls_s = {}
    for name in commands:
        wall_s, cpu_s = (statistics.median(each[name][n] for each in rounds) for n in (0, 1))
        print(f"  {name:16}{wall_s:6.1f} s, {cpu_s:5.1f} s of CPU")
        walls_s[name] = wall_s
    ratio = walls_s["DVR-Scan"] / walls_s["scan"]
    return [("scan of a 1080p folder, against DVR-Scan", ratio, f">= {TARGET:g}", ratio >= TARGET)]


if __name__ == "__main__":
    from tests.benchmarks.process import print_rows

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    try:
        print_rows(targets(parser.parse_args().repeats))
    except MissingFootage as error:
        raise SystemExit(error) from None
