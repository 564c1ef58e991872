"""Times detection on the demo's scene, so that figures from different boards compare."""

import time
from collections.abc import Iterator
from itertools import takewhile
from statistics import median

import segcore
from stirwatch.analysis.detector import Detector
from stirwatch.camera import demo
from stirwatch.cli.doctor.finding import Finding
from stirwatch.settings.analysis import AnalysisSettings
from stirwatch.settings.detection import DetectionSettings
from stirwatch.settings.root import Settings

HEAVY_LOAD = 0.5  # of one core


def check_speed(settings: Settings) -> Iterator[Finding]:
    segcore.prepare_kernels()
    yield Finding("ok", "vectors", segcore.vector_instructions())
    quiet_ms, busy_ms = _measure()
    fps = settings.analysis.fps
    load = busy_ms / 1000 * fps
    text = (
        f"{quiet_ms:.2f} ms a quiet frame, {busy_ms:.2f} ms with a walker, "
        f"at {demo.WIDTH}x{demo.HEIGHT}: {load:.1%} of one core at {fps:g} fps"
    )
    if load > HEAVY_LOAD:
        yield Finding("warning", "speed", f"{text}: lower analysis.fps or analysis.max_width")
    else:
        yield Finding("ok", "speed", text)


def _measure() -> tuple[float, float]:
    walk_start_s, walk_end_s = demo.WALK_S
    frames = demo.DemoSource(AnalysisSettings()).frames()
    detector = Detector(DetectionSettings(), demo.WIDTH, demo.HEIGHT, demo.FPS)
    quiet_ms, busy_ms = [], []
    for frame in takewhile(lambda each: each.offset_s < walk_end_s + 3, frames):
        picture = frame.analysis()
        began_s = time.thread_time()
        detector.process(picture.pixels, picture.layout, frame.offset_s, None)
        spent_ms = 1000 * (time.thread_time() - began_s)
        if frame.offset_s > walk_end_s:
            quiet_ms.append(spent_ms)
        elif frame.offset_s > walk_start_s:
            busy_ms.append(spent_ms)
    return median(quiet_ms), median(busy_ms)
