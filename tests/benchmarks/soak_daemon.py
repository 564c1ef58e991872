"""The real daemon at full speed, on a scripted camera with two H.264 streams. `soak` starts it."""

import argparse
import asyncio
import itertools
import time
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from stirwatch.app import App
from stirwatch.camera import link
from stirwatch.camera.camera import Camera
from stirwatch.model.clock import Clock
from stirwatch.model.video import Picture, Stream
from stirwatch.recording import recorder
from stirwatch.recording.encoder import Encoder
from stirwatch.settings.loader import load_settings

WIDTH, HEIGHT, FPS = 128, 96, 10
VISIT_EVERY_S = 20
WALK_S = 4.0, 7.0
DOUBT_EVERY, DOUBT_S = 9, (14.0, 14.7)  # visits; something is gone within events.confirm
OUTAGE_EVERY, CLOCK_STEP_EVERY = 47, 61
OUTAGE_S = 6.0, 12.0  # it begins while the visitor is in view
CLOCK_STEPS_S = -3600, 3600 + 40 * 86400, -40 * 86400


def filmed(scale, has_doubt):
    """One visit's packets."""
    random = np.random.default_rng(0)
    wall = random.integers(90, 170, (HEIGHT // 8, WIDTH // 8)).repeat(8, 0).repeat(8, 1)
    encoder = Encoder(Stream("raw", scale * WIDTH, scale * HEIGHT), FPS, 18 if scale == 1 else 35)
    for time_s in np.arange(VISIT_EVERY_S * FPS) / FPS:
        luma = (wall + random.integers(-3, 4, wall.shape)).astype(np.uint8)
        if WALK_S[0] <= time_s < WALK_S[1]:
            left = int((time_s - WALK_S[0]) / (WALK_S[1] - WALK_S[0]) * WIDTH * 0.9)
            luma[40:80, left : left + 12] = 30
        if has_doubt and DOUBT_S[0] <= time_s < DOUBT_S[1]:
            left = round(30 * (time_s - DOUBT_S[0]))
            luma[20:50, left : left + 10] = 30
        encoder.load(Picture("grey", (luma.repeat(scale, 0).repeat(scale, 1),)))
        yield encoder.encode(time_s)


class ScriptedClock(Clock):
    def __init__(self):
        self.date_s = time.time()
        super().__init__(lambda: self.date_s + self.now_s())

    def offset_of(self, monotonic_s):
        return monotonic_s


class ScriptedCamera:
    name, granted, blocks_for_s = "the scripted camera", "h264", 1.0

    def __init__(self, app, duration_s):
        self._app, self._frames = app, iter(range(round(duration_s * FPS)))
        self._steps_s = itertools.cycle(CLOCK_STEPS_S)
        self._films = {
            (is_sub, has_doubt): list(filmed(2 - is_sub, has_doubt))
            for is_sub in (False, True)
            for has_doubt in (False, True)
        }

    def run(self, connection):
        app = self._app
        streams = [
            replace(self._films[is_sub, False][0].stream, is_sub=is_sub) for is_sub in (False, True)
        ]
        analysed = itertools.count(app.stats.frames + 1)
        for number in self._frames:
            visit, frame = divmod(number, VISIT_EVERY_S * FPS)
            if visit % CLOCK_STEP_EVERY == 3 and frame == 6 * FPS:
                app.clock.date_s += next(self._steps_s)
            if visit % OUTAGE_EVERY == 5 and frame == OUTAGE_S[0] * FPS:
                for _ in range(round((OUTAGE_S[1] - OUTAGE_S[0]) * FPS) - 1):
                    next(self._frames, None)
                time.sleep(0.05)
                raise link.CameraAwayError("unplugged by the soak")
            app.clock.advance(number / FPS)
            for stream in streams:
                packet = self._films[stream.is_sub, visit % DOUBT_EVERY == 0][frame]
                connection.put(replace(packet, stream=stream, number=number, offset_s=number / FPS))
            # A camera would leave analysis, and the other threads, some time.
            sent = next(analysed)
            while app.stats.frames < sent - FPS and not connection.closing.is_set():
                time.sleep(0.001)
        app.lifetime.stop()
        connection.closing.wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("duration_s", type=float)
    parser.add_argument("command", choices=["run"])
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    soaked = App(load_settings(args.config), args.config, ScriptedClock())
    Camera._devices = lambda _: [ScriptedCamera(soaked, args.duration_s)]
    link.FIRST_RETRY_S = link.LONGEST_RETRY_S = 0.2
    recorder._WORK_EVERY_S = 0.01
    raise SystemExit(asyncio.run(soaked.run()))
