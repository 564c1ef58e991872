"""Detection fed with drawn blobs, so that tracks and zones are tested apart from the segmenter."""

from types import SimpleNamespace

import numpy as np

from segcore import Blob
from stirwatch.analysis.detector import Detector
from stirwatch.model.observation import Reason
from stirwatch.settings.detection import DetectionSettings, EventSettings
from stirwatch.settings.root import Settings

WIDTH, HEIGHT = 320, 240
# What the segmenter typically says of each.
SOLID = {"contrast": 50, "moving": 0.3, "novelty": 0.7, "paleness": 0.3, "sharpness": 16}
SWAYING = SOLID | {"novelty": 0.2}
BRIGHT = SOLID | {"paleness": 1.0}


def result_of(boxes, looks=SOLID):
    """A result with one solid blob for each (x, y, width, height), cut to the picture."""
    blobs = []
    for x, y, width, height in boxes:
        left, top = max(0, round(x)), max(0, round(y))
        w, h = min(WIDTH, round(x + width)) - left, min(HEIGHT, round(y + height)) - top
        if w > 0 and h > 0:
            centre = left + w / 2, top + h / 2
            blobs.append(Blob(box=(left, top, w, h), area=w * h, centre=centre, **looks))
    blobs.sort(key=lambda blob: -blob.area)
    runs = sorted(
        (row, x, x + w, index)
        for index, (x, y, w, h) in enumerate(blob.box for blob in blobs)
        for row in range(y, y + h)
    )
    runs = np.array(runs, np.int32).reshape(-1, 4)
    return SimpleNamespace(blobs=tuple(blobs), runs=runs, learning=False, relit=False)


def observe(boxes_at, seconds, fps=10, looks=SOLID, events=None, **detection):
    settings = Settings(detection=DetectionSettings(**detection), events=events or EventSettings())
    detector = Detector(settings, WIDTH, HEIGHT)
    return [
        detector.observe(
            result_of(boxes_at(n / fps), looks(n / fps) if callable(looks) else looks), n / fps
        )
        for n in range(round(seconds * fps))
    ]


def first_motion_s(observations):
    return next((o.offset_s for o in observations if o.reason is Reason.MOTION), None)


def walker(time_s):
    return [(-20 + 50 * time_s, 100, 20, 60)]
