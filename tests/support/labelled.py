"""Real footage as YUYV frames, with its labels where it has any."""

import os
from pathlib import Path

import av
import numpy as np

from tests.support.needs import need

VTEST = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")


class MissingFootage(FileNotFoundError):
    pass


def scene_path(name):
    """The video of a scene in $STIRWATCH_FOOTAGE, or Debian's `vtest`."""
    if name == "vtest":
        if VTEST.exists():
            return VTEST
        raise MissingFootage("vtest.avi is missing: install opencv-doc")
    folder = os.environ.get("STIRWATCH_FOOTAGE")
    for path in Path(folder, name).glob("video.*") if folder else ():
        return path
    raise MissingFootage(f"set STIRWATCH_FOOTAGE to the folder that holds {name}")


def require(name):
    """Skip the test, or fail it in CI, if the scene is missing."""
    try:
        scene_path(name)
    except MissingFootage as error:
        need(False, str(error))


def frame_rate(name):
    with av.open(str(scene_path(name))) as container:
        return float(container.streams.video[0].average_rate)


def read_frames(name, size=None):
    """Limited-range (height, width, 2) frames, scaled to `size` if that is given."""
    with av.open(str(scene_path(name))) as container:
        for frame in container.decode(video=0):
            yield yuyv_pixels(frame, size)


def yuyv_pixels(frame, size=None):
    width, height = size or (frame.width, frame.height)
    return _pixels(frame.reformat(width, height, "yuyv422"), 2).reshape(height, width, 2)


def read_truth(name):
    """One grey picture a frame: 255 foreground, 0 and 50 background, 85 and 170 not scored."""
    with av.open(str(scene_path(name).with_name("truth.mkv"))) as container:
        for frame in container.decode(video=0):
            yield _pixels(frame, 1)


def _pixels(frame, bytes_per_pixel):
    plane = frame.planes[0]
    rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
    return rows[: frame.height, : frame.width * bytes_per_pixel].copy()
