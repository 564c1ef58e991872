"""The whole process as users run it, beside Debian's `motion` and beside decoding alone.

Both daemons play the same uncompressed 640x480 clip at 10 fps in real time, so that little is
left to subtract: `motion`'s decoding thread, and for ours a bare PyAV loop at the same pace.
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
from urllib.request import ProxyHandler, build_opener

import av

import segcore
from tests.support import proc
from tests.support.daemon import STIRWATCH, Daemon
from tests.support.labelled import MissingFootage, scene_path
from tests.support.videos import write_video
from tests.support.waiting import wait_until

FPS = 10
MOTION_FPS = FPS / (FPS // 3)  # its main loop analyses one frame in (rate / 3)
SETTLE_S = 5
EVERY_FRAME = {"idle_fps": FPS, "motion_fps": FPS}
SCENES = {"busy": "vtest", "quiet": "cdnet-office"}  # the office is empty for 55 s at 10 fps
DECODE = """
import av, sys, time
with av.open(sys.argv[1]) as container:
    paced = sys.argv[2] == "paced"
    container.streams.video[0].codec_context.thread_type = "SLICE" if paced else "AUTO"
    for frame in container.decode(video=0):
        if paced:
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
def motion(folder, clip, *lines):
    """Debian's shipped settings, less the ports."""
    config, log = folder / "motion.conf", folder / "motion.log"
    shared = f"netcam_url file://{clip}", "width 640", "height 480", f"framerate {FPS}"
    debian = "despeckle_filter EedDl", "pre_capture 3", "movie_codec mkv", "movie_quality 45"
    config.write_text("\n".join([*shared, *debian, f"target_dir {folder}", *lines, ""]))
    with log.open("w") as out, running(["motion", "-n", "-c", config], stderr=out) as process:
        yield process, log


def cpu_ms_per_s(pid, seconds, leave_out=(), settle_s=SETTLE_S):
    time.sleep(settle_s)
    before_s = proc.cpu_s(pid, leave_out)
    time.sleep(seconds)
    return 1000 * (proc.cpu_s(pid, leave_out) - before_s) / seconds


def cpu_row(folder, load, clip, seconds):
    with running([sys.executable, "-c", DECODE, clip, "paced"]) as bare:
        decoding = cpu_ms_per_s(bare.pid, seconds)
    with ours(folder, clip, recording=False) as daemon:
        time.sleep(SETTLE_S)
        analysed = daemon.status()["counts"]["frames_analysed"]
        own = cpu_ms_per_s(daemon.process.pid, seconds, settle_s=0) - decoding
        own_fps = (daemon.status()["counts"]["frames_analysed"] - analysed) / seconds
    with ours(folder, clip, recording=False, analysis=EVERY_FRAME) as daemon:
        every_frame = cpu_ms_per_s(daemon.process.pid, seconds) - decoding
    with motion(folder, clip, "movie_output off") as (process, _):
        peer = cpu_ms_per_s(process.pid, seconds, leave_out=("nc", "nh"))
    print(
        f"{load}: CPU ms a second: ours {own:.1f} analysing {own_fps:.1f} fps, "
        f"{every_frame:.1f} analysing {FPS} fps "
        f"(after {decoding:.1f} for decoding), motion {peer:.1f} analysing {MOTION_FPS:.1f} fps"
    )
    return f"daemon CPU, {load}, against motion", own / peer, "<= 0.5", own / peer <= 0.5


def memory_row(folder, clip, seconds):
    """On the costlier recording path, which encodes, and with the live view being watched."""
    with ours(folder, clip) as daemon:
        address = wait_until(lambda: daemon.status()["web_url"]) + "stream.mjpg"
        until_s = time.monotonic() + SETTLE_S + seconds
        with build_opener(ProxyHandler({})).open(address) as stream:
            while time.monotonic() < until_s:
                stream.read1()
        own = proc.resident_mib(daemon.process.pid, peak=True)
        assert daemon.status()["counts"].get("events"), "nothing was recorded"
    with motion(folder, clip, "movie_output on") as (process, _):
        time.sleep(SETTLE_S + seconds)
        peer = proc.resident_mib(process.pid, peak=True)
    print(f"peak resident MiB, recording: ours {own:.0f} with a viewer, motion {peer:.0f}")
    return "peak resident memory, MiB", own, "<= 120", own <= 120


def restart_row(folder, clip, repeats):
    own_s, peer_s = [], []
    for _ in range(repeats):
        started_s = time.monotonic()
        with ours(folder, clip) as daemon:
            wait_until(lambda: daemon.status()["counts"].get("frames_analysed"))
            own_s.append(time.monotonic() - started_s)
        started_s = time.monotonic()
        with motion(folder, clip, "setup_mode on", "log_level 7") as (_, log):
            wait_until(lambda: "Raw changes" in log.read_text() or "Changes:" in log.read_text())
            peer_s.append(time.monotonic() - started_s)
    own, peer = statistics.median(own_s), statistics.median(peer_s)
    print(f"seconds to the first analysed frame: ours {own:.2f}, motion {peer:.2f}")
    return "restart to first analysed frame, s", own, "<= 1", own <= 1


def scan_row(folder, count, repeats):
    """Wall time of whole commands on every core, at a security camera's usual bit rate."""
    clip = folder / "1080p.mp4"
    make_clip(clip, "vtest", (1920, 1080), count, 30, maxrate="6M", bufsize="6M")
    commands = [*STIRWATCH, "scan", clip], [sys.executable, "-c", DECODE, clip, "flat out"]
    times_s = [], []
    for _ in range(repeats):
        for command, spent_s in zip(commands, times_s, strict=True):
            started_s = time.monotonic()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            spent_s.append(time.monotonic() - started_s)
    own, peer = map(statistics.median, times_s)
    print(f"seconds for {count} frames of 1080p at 30 fps: scan {own:.2f}, decoding {peer:.2f}")
    return "scan of 1080p, against decoding", own / peer, "<= 1.25", own / peer <= 1.25


def targets(seconds=30, repeats=3):
    """Print the measurements, and return rows of (what, measured, target, whether it holds)."""
    if not shutil.which("motion"):
        raise SystemExit("this needs Debian's `motion`: apt-get install motion")
    segcore.prepare_kernels()
    with tempfile.TemporaryDirectory(prefix="sw-") as name:
        folder, count = Path(name), (SETTLE_S + seconds + 10) * FPS
        clips = {
            load: make_clip(folder / f"{load}.nut", scene, (640, 480), count, codec="rawvideo")
            for load, scene in SCENES.items()
        }
        return [
            *(cpu_row(folder, load, clip, seconds) for load, clip in clips.items()),
            scan_row(folder, seconds * 26, repeats),
            memory_row(folder, clips["busy"], seconds),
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
