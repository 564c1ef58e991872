"""Stirwatch and Motion as whole processes, on the same stream at the same time, both recording.

Nothing is subtracted. Motion has its cheapest settings that store the same video. The floor is a
bare PyAV loop, beside them, that receives what is needed and decodes what is analysed.
It needs Debian's `motion`, `mediamtx` and `ffmpeg`. The streams are made once, and kept in build/.
"""

import argparse
import itertools
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av

import segcore
from tests.benchmarks.process import SCENES, motion, print_rows, running
from tests.support import proc
from tests.support.daemon import Daemon
from tests.support.labelled import scene_path
from tests.support.mediamtx import RtspServer
from tests.support.videos import ffmpeg

FPS, FRAMES, SETTLE_S = 15, 510, 10
KEPT = Path(__file__).parents[2] / "build" / "streams"
H264 = "-c:v libx264 -preset veryfast -g 30 -bf 0 -sc_threshold 0 -pix_fmt yuv420p"
# name: its size, and how it is coded
STREAMS = {
    "main": ("1920:1080", f"{H264} -b:v 3M -maxrate 3M -bufsize 3M"),
    "sub": ("640:360", f"{H264} -b:v 400k -maxrate 400k -bufsize 400k"),
    "jpegs": ("1280:720", "-c:v mjpeg -q:v 5 -pix_fmt yuvj422p"),
}
# name: its streams, the analysed one last; the CPU targets, quiet and busy; and the MiB
CAMERAS = {
    "RTSP 1080p with a sub stream": (("main", "sub"), {"quiet": 0.8, "busy": 0.8}, 90),
    "RTSP 1080p only": (("main",), {"quiet": 0.5, "busy": 0.5}, 100),
    "MJPEG 720p": (("jpegs",), {"quiet": 0.25, "busy": 0.7}, 100),
}
FLOOR = """
import av, sys, threading
def read(url, decodes):
    with av.open(url, options={"rtsp_transport": "tcp"} if "rtsp" in url else {}) as container:
        (video := container.streams.video[0]).codec_context.thread_count = 1
        for number, packet in enumerate(container.demux(video)):
            if decodes and ("rtsp" in url or number % 7 == 0):
                packet.decode()
for url in sys.argv[1:]:
    threading.Thread(target=read, args=[url, url == sys.argv[-1]]).start()
"""


def made(load, name):
    """Real footage, scaled, with light noise."""
    if not (path := KEPT / f"{load}-{name}.mkv").exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        size, coding = STREAMS[name]
        picture = f"setpts=N/{FPS}/TB,scale={size},setsar=1,noise=c0s=3:c0f=t"
        partial = path.with_name("partial.mkv")
        ffmpeg(
            "-y",
            "-i",
            scene_path(SCENES[load]),
            "-an",
            "-vf",
            picture,
            "-r",
            FPS,
            "-frames:v",
            FRAMES,
            *coding.split(),
            partial,
        )
        partial.rename(path)
    return path


@contextmanager
def serving_jpegs(video):
    with av.open(str(video)) as container:
        jpegs = [bytes(packet) for packet in container.demux(video=0) if packet.size]
    started_s = time.monotonic()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(ConnectionError):
                for number in itertools.count(int((time.monotonic() - started_s) * FPS)):
                    time.sleep(max(0, started_s + number / FPS - time.monotonic()))
                    jpeg = jpegs[number % len(jpegs)]
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def serve(stack, folder, load, names):
    """The streams' addresses."""
    videos = {name: made(load, name) for name in names}
    if "jpegs" in videos:
        return [stack.enter_context(serving_jpegs(videos["jpegs"]))]
    server = stack.enter_context(RtspServer(folder))
    server.play(loop=True, **videos)
    time.sleep(2)
    return [server.url(name) for name in names]


def motion_settings(urls):
    lines = [
        f"netcam_url {urls[-1]}",
        f"framerate {FPS}",
        f"pre_capture {3 * FPS}",
        "movie_codec mp4",
    ]
    if urls[0].startswith("http"):  # it can't pass JPEGs through to H.264, and encodes what it sees
        return [*lines, "width 1280", "height 720", "movie_quality 45"]
    high = [f"netcam_high_url {urls[0]}"] * (len(urls) > 1)
    return [*lines, *high, "width 640", "height 360", "movie_passthrough on"]


def measure(load, names, seconds):
    """CPU in ms a second and peak memory in MiB, of ours, Motion and the floor."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sw-")))
        urls = serve(stack, folder, load, names)
        ours = Daemon(folder, {"source": dict(zip(("url", "analysis_url"), urls, strict=False))})
        stack.callback(ours.kill)
        peer, _ = stack.enter_context(motion(folder, *motion_settings(urls)))
        floor = stack.enter_context(running([sys.executable, "-c", FLOOR, *urls]))
        pids = ours.process.pid, peer.pid, floor.pid
        time.sleep(SETTLE_S)
        before_s = [proc.whole_cpu_s(pid) for pid in pids]
        time.sleep(seconds)
        cpu = [
            1000 * (proc.whole_cpu_s(pid) - s) / seconds
            for pid, s in zip(pids, before_s, strict=True)
        ]
        status = ours.status()
        assert not status["drops"] and "camera_lost" not in status["problems"], status
        assert bool(status["counts"].get("events")) == (load == "busy"), "ours"
        assert load == "quiet" or list(folder.glob("*.mp4")), "Motion recorded nothing"
        return cpu, [proc.resident_mib(pid, peak=True) for pid in pids]


def targets(seconds=34, cameras=tuple(CAMERAS)):
    """Print the measurements, and return rows of (what, measured, target, whether it holds)."""
    segcore.prepare_kernels()
    rows = []
    print(f"{'':37}{'CPU, ms a second':^27}{'peak MiB':^18}")
    print(f"{'':37}{'ours':>9}{'Motion':>9}{'floor':>9}{'ours':>9}{'Motion':>9}")
    for camera in cameras:
        names, limits, limit_mib = CAMERAS[camera]
        peak_mib = 0
        for load, limit in limits.items():
            cpu, mib = measure(load, names, seconds)
            figures = "".join(f"{each:9.1f}" for each in (*cpu, *mib[:2]))
            print(f"{f'{camera}, {load}':37}{figures}", flush=True)
            ratio, peak_mib = cpu[0] / cpu[1], max(peak_mib, mib[0])
            rows.append((f"{camera}, {load}, CPU", ratio, f"<= {limit}", ratio <= limit))
        rows.append((f"{camera}, peak MiB", peak_mib, f"<= {limit_mib}", peak_mib <= limit_mib))
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=34, help="the streams repeat after 34")
    parser.add_argument("--only", default="", help="a word of the camera's name")
    args = parser.parse_args()
    print_rows(targets(args.seconds, [name for name in CAMERAS if args.only in name]))
