"""What recording adds to a quiet camera's CPU, at 640x480 and 30 frames a second.

python -m tests.benchmarks.recording [--seconds 10] [--rounds 3]

The real pipeline and storage run in real time on frames that are already in memory. No capture or
decoding is in the baseline, so a real camera's ratios are lower than these.
"""

import argparse
import json
import statistics
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle

import numpy as np

from stirwatch.frames import Frame, Packet, Picture, Stream
from stirwatch.hub import Hub
from stirwatch.pictures.planar import copy_pixels, i420_copy
from stirwatch.pipeline import Pipeline
from stirwatch.recording.encoder import KEYFRAME_EVERY_S, Encoder
from stirwatch.settings.loader import parse_settings
from stirwatch.wiring.storage import storing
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
RATIOS = [
    ("raw path, idle", "off, copying each frame", "under 10%"),
    ("packet path, idle", "off", "under 10%"),
    ("packet path, in an event", "off, in an event", "under 10%"),
    ("raw path, in an event", "off, in an event", "none"),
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--rounds", type=int, default=3)
    args, gop = parser.parse_args(), list(one_gop())
    rounds = [
        {case: measure(case, gop, args.seconds) for case in CASES} for _ in range(args.rounds)
    ]
    cost = {case: statistics.median(each[case] for each in rounds) for case in CASES}
    print(
        "| Case | CPU, ms a second | Peer | Its CPU | Added | Target |\n|---|---|---|---|---|---|"
    )
    for case, peer, target in RATIOS:
        added = cost[case] / cost[peer] - 1
        print(
            f"| {case} | {cost[case]:.2f} | {peer} | {cost[peer]:.2f} | {added:+.1%} | {target} |"
        )


if __name__ == "__main__":
    main()
