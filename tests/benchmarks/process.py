"""Raw frames, as from a Pi camera, beside Debian's `motion`; and the time that a restart takes.

Both daemons play the same uncompressed 640x480 clip at 10 fps in real time, with recording
off. Reading it is subtracted: `motion`'s decoding thread, and for ours a bare PyAV loop.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import av

import segcore
from tests.support import proc
from tests.support.daemon import Daemon
from tests.support.labelled import MissingFootage, scene_path
from tests.support.videos import write_video
from tests.support.waiting import wait_until

FPS = 10
SETTLE_S = 5
SCENES = {"busy": "vtest", "quiet": "cdnet-office"}  # the office is empty for 55 s at 10 fps
DECODE = """
import av, sys, time
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_count = 1
    for frame in container.decode(video=0):
        time.sleep(0.1)
"""


def make_clip(path, scene, size, count, fps=FPS, **options):
    with av.open(str(scene_path(scene))) as container:
        frames = islice(container.decode(video=0), count)
        pictures = (f.reformat(*size, "rgb24").to_ndarray() for f in frames)
        return write_video(path, pictures, fps, **options)


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def ours(folder, clip, recording=True, **sections):
    with tempfile.TemporaryDirectory(dir=folder) as own:
        config = {"source": {"type": "file", "path": clip}, "recording": {"enabled": recording}}
        daemon = Daemon(Path(own), config | sections, wait=False)
        try:
            daemon.connect().close()
            yield daemon
        finally:
            daemon.kill()


@contextmanager
def motion(folder, *lines):
    """With Debian's clean-up of the mask, and no ports."""
    if not shutil.which("motion"):
        raise SystemExit("this needs Debian's `motion`: apt-get install motion")
    config, log = folder / "motion.conf", folder / "motion.log"
    config.write_text("\n".join(["despeckle_filter EedDl", f"target_dir {folder}", *lines, ""]))
    with log.open("w") as out, running(["motion", "-n", "-c", config], stderr=out) as process:
        yield process, log


def motion_on(folder, clip, *lines):
    shared = f"netcam_url file://{clip}", "width 640", "height 480", f"framerate {FPS}"
    return motion(folder, *shared, "pre_capture 3", *lines)


def cpu_row(folder, load, clip, seconds):
    with (
        running([sys.executable, "-c", DECODE, clip]) as bare,
        ours(folder, clip, recording=False) as daemon,
        motion_on(folder, clip, "movie_output off") as (process, _),
    ):
        time.sleep(SETTLE_S)
        counted = (bare.pid, ()), (daemon.process.pid, ()), (process.pid, ("nc", "nh"))
        before_s = [proc.cpu_s(*each) for each in counted]
        time.sleep(seconds)
        decoding, whole, peer = (
            1000 * (proc.cpu_s(*each) - s) / seconds
            for each, s in zip(counted, before_s, strict=True)
        )
    print(f"raw, {load}: ms a second: ours {whole:.1f} less {decoding:.1f}, Motion {peer:.1f}")
    ratio = (whole - decoding) / peer
    return f"Raw 640x480, {load}, CPU", ratio, "<= 0.4", ratio <= 0.4


def restart_row(folder, clip, repeats):
    own_s, peer_s = [], []
    for _ in range(repeats):
        started_s = time.monotonic()
        with ours(folder, clip) as daemon:
            wait_until(lambda: daemon.status()["counts"].get("frames_analysed"))
            own_s.append(time.monotonic() - started_s)
        started_s = time.monotonic()
        with motion_on(folder, clip, "setup_mode on", "log_level 7") as (_, log):
            wait_until(lambda: "Raw changes" in log.read_text() or "Changes:" in log.read_text())
            peer_s.append(time.monotonic() - started_s)
    own, peer = statistics.median(own_s), statistics.median(peer_s)
    print(f"seconds to the first analysed frame: ours {own:.2f}, motion {peer:.2f}")
    return "restart to first analysed frame, s", own, "<= 1", own <= 1


def targets(seconds=30, repeats=3):
    """Print the measurements, and return rows of (what, measured, target, whether it holds)."""
    segcore.prepare_kernels()
    with tempfile.TemporaryDirectory(prefix="sw-", dir="/dev/shm") as name:
        folder, count = Path(name), (SETTLE_S + seconds + 10) * FPS
        clips = {
            load: make_clip(folder / f"{load}.nut", scene, (640, 480), count, codec="rawvideo")
            for load, scene in SCENES.items()
        }
        return [
            *(cpu_row(folder, load, clip, seconds) for load, clip in clips.items()),
            restart_row(folder, clips["quiet"], repeats),
        ]


def print_rows(rows):
    print(f"\n{'':44}{'measured':>9}  target")
    for what, measured, target, holds in rows:
        print(f"{what:44}{measured:9.2f}  {target:8} {'holds' if holds else 'MISSED'}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, choices=range(1, 31), metavar="1..30")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    print_rows(targets(args.seconds, args.repeats))


if __name__ == "__main__":
    try:
        main()
    except MissingFootage as error:
        raise SystemExit(error) from None
