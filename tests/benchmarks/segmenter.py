"""Time `Segmenter.apply`, with blobs, beside OpenCV's bare `apply`, in CPU time on one thread.

busy: people walking (vtest.avi). quiet: an empty office with its camera's noise (cdnet-office),
tiled to size so that the noise stays as it was filmed. noise: every pixel changes in every frame.
switch: the quiet scene with the light going on or off twice a second.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from itertools import islice

import cv2
import numpy as np

import segcore
from tests.support.labelled import MissingFootage, read_frames

FPS = 10
SIZES = ((320, 240), (640, 480), (1920, 1080))
PEERS = {
    "CNT": (cv2.bgsegm.createBackgroundSubtractorCNT, cv2.COLOR_YUV2GRAY_YUYV),
    "MOG2": (cv2.createBackgroundSubtractorMOG2, cv2.COLOR_YUV2BGR_YUYV),
    "KNN": (cv2.createBackgroundSubtractorKNN, cv2.COLOR_YUV2BGR_YUYV),
}
NARROW_CPU = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": "+sse4.2,+popcnt"}
WARM_UP_SHARE = 0.25
# Contestants take turns in bursts, so that a busy machine slows them alike.
BURST_FRAMES = 20


def footage(load, width, height, count):
    if load == "busy":
        yield from islice(read_frames("vtest", (width, height)), count)
        return
    rng = np.random.default_rng(0)
    for number, frame in enumerate(islice(read_frames("cdnet-office"), count)):
        tiles = -(-height // frame.shape[0]), -(-width // frame.shape[1]), 1
        frame = np.tile(frame, tiles)[:height, :width].copy()
        if load == "noise" and number >= count * WARM_UP_SHARE:
            frame = rng.integers(16, 236, frame.shape, np.uint8)
        if load == "switch" and number >= count * WARM_UP_SHARE and number // (FPS // 2) % 2:
            frame[:, :, 0] = 16 + (frame[:, :, 0] - 16.0) * np.linspace(0.3, 0.7, width)
        yield frame


def measure(load, width, height, count, peers):
    """Mean ms a frame, by contestant."""
    segmenter = segcore.Segmenter(width, height, FPS)
    contestants = {"ours": (lambda frame: segmenter.apply(frame).blobs, None)}
    contestants |= {name: (PEERS[name][0]().apply, PEERS[name][1]) for name in peers}
    times_s = {name: [] for name in contestants}
    frames = footage(load, width, height, count)
    while burst := list(islice(frames, BURST_FRAMES)):
        for name, (apply, conversion) in contestants.items():
            for frame in burst:
                # Each gets a frame that was just written, as from a decoder.
                frame = frame.copy() if conversion is None else cv2.cvtColor(frame, conversion)
                started_s = time.thread_time()
                apply(frame)
                times_s[name].append(time.thread_time() - started_s)
    warm = round(count * WARM_UP_SHARE)
    return {name: 1000 * float(np.mean(spent[warm:])) for name, spent in times_s.items()}


def measure_narrow(count):
    """The same in a child whose kernels are compiled for 128-bit vectors, as ARM's always are."""
    narrowed = NARROW_CPU if platform.machine() == "x86_64" else {}
    command = [sys.executable, "-m", __spec__.name, "--child", "--frames", str(count)]
    return json.loads(subprocess.check_output(command, env=os.environ | narrowed))


def print_row(load, size, vectors, ms):
    peers = "".join(f"{ms[name]:9.2f}" if name in ms else " " * 9 for name in PEERS)
    ratio = ms["CNT"] / ms["ours"]
    print(f"{load:8}{size:11}{vectors:10}{ms['ours']:8.3f}{peers}{ratio:9.1f}x", flush=True)


def targets(count=400, sizes=SIZES):
    """Print the timings, and return rows of (what, measured ratio, target, whether it holds)."""
    cv2.setNumThreads(1)
    print(f"{'ms a frame':19}{'vectors':10}{'ours':>8}", *(f"{n:>8}" for n in PEERS), " CNT/ours")
    table = {}
    # At 1080p the slow peers would take most of the run.
    runs = [
        (load, size, ["CNT"] if size == SIZES[2] else PEERS)
        for size in sizes
        for load in ("busy", "quiet")
    ]
    for load, size, peers in [*runs, *((load, SIZES[1], ["CNT"]) for load in ("noise", "switch"))]:
        table[load, size] = ms = measure(load, *size, count, peers)
        print_row(load, "{}x{}".format(*size), segcore.vector_instructions(), ms)
    narrow = measure_narrow(count)
    for load in ("busy", "quiet"):
        print_row(load, "640x480", "128-bit", narrow[load])

    floors = [
        ("busy, speed against CNT", table["busy", SIZES[1]], "CNT", 4),
        ("busy, speed against MOG2", table["busy", SIZES[1]], "MOG2", 20),
        ("quiet, speed against CNT", table["quiet", SIZES[1]], "CNT", 10),
        ("every pixel changing, speed against CNT", table["noise", SIZES[1]], "CNT", 1),
        ("light switch, speed against CNT", table["switch", SIZES[1]], "CNT", 1),
        ("128-bit vectors, busy, speed against CNT", narrow["busy"], "CNT", 2),
        ("128-bit vectors, quiet, speed against CNT", narrow["quiet"], "CNT", 4),
    ]
    rows = [
        (what, ms[peer] / ms["ours"], f">= {floor}", ms[peer] / ms["ours"] >= floor)
        for what, ms, peer, floor in floors
    ]
    for load in ("busy", "quiet"):
        per_pixel = [table[load, size]["ours"] / (size[0] * size[1]) for size in sizes]
        spread = max(per_pixel) / min(per_pixel)
        rows.append((f"{load}, cost per pixel across sizes", spread, "<= 1.5", spread <= 1.5))
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=400, help="at most 550, the empty stretch")
    parser.add_argument("--no-1080p", action="store_true", help="leave out the slowest size")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not 4 <= args.frames <= 550:
        parser.error("--frames must be from 4 to 550")
    if args.child:
        cv2.setNumThreads(1)
        ms = {load: measure(load, *SIZES[1], args.frames, ["CNT"]) for load in ("busy", "quiet")}
        print(json.dumps(ms))
        return
    rows = targets(args.frames, SIZES[:2] if args.no_1080p else SIZES)
    print()
    for what, ratio, target, holds in rows:
        print(f"{what:44}{ratio:7.2f}x  {target:7} {'holds' if holds else 'MISSED'}")


if __name__ == "__main__":
    try:
        main()
    except MissingFootage as error:
        raise SystemExit(error) from None
