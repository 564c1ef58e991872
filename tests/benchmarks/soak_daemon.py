"""The real daemon on a scripted source at full speed. `soak` starts it."""

import argparse
import asyncio
import itertools
import time
from pathlib import Path

import numpy as np

from stirwatch.app import run_daemon
from stirwatch.model.status import Hub
from stirwatch.model.video import Frame, Gap, Picture, Stream
from stirwatch.settings.loader import load_settings

WIDTH, HEIGHT, FPS = 128, 96, 10
VISIT_EVERY_S = 16
WALK_S = 4.0, 7.0
OUTAGE_EVERY, CLOCK_STEP_EVERY = 47, 61  # visits
OUTAGE_S = 6.0, 11.0  # it begins while the visitor is in view
CLOCK_STEPS_S = -3600, 3600 + 40 * 86400, -40 * 86400


class ScriptedCamera:
    def __init__(self, hub, duration_s):
        self._hub, self._duration_s = hub, duration_s
        self._clock_s = time.time()
        hub.bus.wall_clock = lambda: self._clock_s + hub.bus.offset_s
        random = np.random.default_rng(0)
        wall = random.integers(90, 170, (HEIGHT // 8, WIDTH // 8)).repeat(8, 0).repeat(8, 1)
        self._walls = (wall + random.integers(-2, 3, (37, HEIGHT, WIDTH))).astype(np.uint8)
        self._colour = np.full((HEIGHT // 2, WIDTH // 2), 128, np.uint8)

    def frames(self):
        stream, steps_s = Stream(WIDTH, HEIGHT, FPS, WIDTH, HEIGHT), itertools.cycle(CLOCK_STEPS_S)
        for index in range(round(self._duration_s * FPS)):
            offset_s = index / FPS
            visit, time_s = divmod(offset_s, VISIT_EVERY_S)
            if visit % CLOCK_STEP_EVERY == 3 and time_s == 6:
                self._clock_s += next(steps_s)
            if visit % OUTAGE_EVERY == 5 and OUTAGE_S[0] <= time_s < OUTAGE_S[1]:
                self._hub.problems.report("camera_lost", "unplugged by the soak")
                yield Gap(offset_s)
                continue
            self._hub.problems.clear("camera_lost")
            picture = self._picture(index, time_s)
            yield Frame(stream, offset_s, lambda p=picture: p, lambda p=picture: p)
            time.sleep(0.0003)  # a camera would leave the other threads some time

    def _picture(self, index, time_s):
        luma = self._walls[index % len(self._walls)].copy()
        if WALK_S[0] <= time_s < WALK_S[1]:
            left = int((time_s - WALK_S[0]) / (WALK_S[1] - WALK_S[0]) * WIDTH * 0.9)
            luma[40:80, left : left + 12] = 30
        return Picture("i420", (luma, self._colour, self._colour))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("duration_s", type=float)
    parser.add_argument("command", choices=["run"])
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    soaked = Hub(load_settings(args.config))
    camera = ScriptedCamera(soaked, args.duration_s)
    raise SystemExit(asyncio.run(run_daemon(soaked, args.config, source_for=lambda _: camera)))
