"""What recording adds to a quiet camera's CPU, at 640x480 and 30 frames a second.

python -m tests.benchmarks.recording [--seconds 15] [--rounds 5]

The real pipeline and storage run in real time on frames that are already in memory. No capture or
decoding is in the baseline, so a real camera's ratios are lower than these. The last row is the
whole daemon on H.264 footage of people walking, as with a network camera.
"""

import argparse
import json
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from stirwatch.wiring.storage import storing

from stirwatch.analysis.analyser import Pipeline
from stirwatch.model.status import Hub
from stirwatch.model.video import Frame, Packet, Picture, Stream
from stirwatch.pictures.planar import copy_pixels, i420_copy
from stirwatch.recording.encoder import KEYFRAME_EVERY_S, Encoder
from stirwatch.settings.loader import parse_settings
from tests.benchmarks import process
from tests.support.videos import walker_frames

WIDTH, HEIGHT, FPS = 640, 480, 30
WARM_UP_S = 6  # of video, at full speed
# name: the source has packets, recording is on, an event is open
CASES = {
    "off": (False, False, False),
    "off, copying each frame": (False, False, False),
    "off, in an event": (False, False, True),
    "raw path, idle": (False, True, False),
    "packet path, idle": (True, True, False),
    "packet path, in an event": (True, True, True),
    "raw path, in an event": (False, True, True),
}
# name: recording is on
DAEMON_CASES = {"daemon, off, in an event": False, "daemon, packet path, in an event": True}
RATIOS = [
    ("raw path, idle", "off, copying each frame", "under 10%"),
    ("packet path, idle", "off", "under 10%"),
    ("packet path, in an event", "off, in an event", "under 10%"),
    ("raw path, in an event", "off, in an event", "none"),
    ("daemon, packet path, in an event", "daemon, off, in an event", "under 10%"),
]


def one_gop():
    encoder = Encoder(Stream(WIDTH, HEIGHT, FPS, WIDTH, HEIGHT), 25)
    chroma = np.full((HEIGHT // 2, WIDTH // 2), 128, "u1")
    for index, rgb in enumerate(walker_frames(KEYFRAME_EVERY_S, (), (WIDTH, HEIGHT), FPS)):
        picture = Picture("i420", (rgb[..., 0].copy(), chroma, chroma), borrowed=True)
        encoder.load(picture)
        yield picture, encoder.encode(index / FPS)


class Camera:
    def __init__(self, hub, gop, has_packets, in_event, seconds):
        self.hub, self.gop, self.in_event, self.seconds = hub, gop, in_event, seconds
        self.stream = Stream(WIDTH, HEIGHT, FPS, WIDTH, HEIGHT, has_packets, is_borrowed=True)

    def frames(self):
        settled = (WARM_UP_S + 1) * FPS
        for index in range(settled + round(self.seconds * FPS)):
            if index == WARM_UP_S * FPS:
                began_s = time.monotonic() - WARM_UP_S
                if self.in_event:
                    self.hub.arming.trigger("benchmark")
            if index == settled:
                cpu_s = time.process_time()
            offset_s, (picture, packet) = index / FPS, self.gop[index % len(self.gop)]
            if index >= WARM_UP_S * FPS:
                time.sleep(max(0, began_s + offset_s - time.monotonic()))
            packets = (Packet(packet.data, offset_s, offset_s, packet.keyframe),)
            yield Frame(self.stream, offset_s, lambda p=picture: p, lambda p=picture: p, packets)
        self.cpu_ms_a_second = (time.process_time() - cpu_s) / self.seconds * 1000
        assert (self.hub.progress.event is not None) == self.in_event


def measure(case, gop, seconds):
    has_packets, enabled, in_event = CASES[case]
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        config = {
            "storage": {"dir": folder},
            "socket": {"path": f"{folder}/socket"},
            "recording": {"enabled": enabled},
            "events": {"quiet_gap": "1h"},
        }
        hub = Hub(parse_settings(json.dumps(config)))
        stack.enter_context(storing(hub))
        if "copying" in case:
            ring = cycle([i420_copy(gop[0][0]) for _ in range(3 * FPS)])
            hub.frames.subscribe(lambda frame: copy_pixels(frame.full(), next(ring)))
        camera = Camera(hub, gop, has_packets, in_event, seconds)
        Pipeline(hub, is_live=False).run(camera)
    return camera.cpu_ms_a_second


def measure_daemon(case, clip, seconds):
    with process.ours(clip.parent, clip, recording=DAEMON_CASES[case]) as daemon:
        cpu_ms_a_second = process.cpu_ms_per_s(daemon.process.pid, seconds)
        assert daemon.status()["state"] == "motion"
    return cpu_ms_a_second


def cost_of(case, clip, seconds):
    if case in CASES:
        return measure(case, list(one_gop()), seconds)
    return measure_daemon(case, clip, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="at most 20")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    print(
        "| Case | CPU, ms a second | Peer | Added: median | range | Target |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory(prefix="sw-") as folder, ProcessPoolExecutor(2) as pool:
        clip = Path(folder, "walkers.mp4")
        process.make_clip(clip, "vtest", (WIDTH, HEIGHT), None, FPS, crf="25")
        measured = partial(cost_of, clip=clip, seconds=args.seconds)
        for case, peer, target in RATIOS:
            # Side by side, since the machine's speed drifts by more than the difference.
            rounds = [list(pool.map(measured, (case, peer))) for _ in range(args.rounds)]
            added = [own / other - 1 for own, other in rounds]
            print(
                f"| {case} | {statistics.median(own for own, _ in rounds):.1f} | {peer} "
                f"| {statistics.median(added):+.1%} | {min(added):+.0%} to {max(added):+.0%} "
                f"| {target} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
