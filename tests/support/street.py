"""A busy street on the left and a quiet porch on the right, put together from real footage."""

from itertools import islice

import av
import numpy as np

from tests.support.labelled import require, scene_path
from tests.support.site import LEFT, RIGHT, zones
from tests.support.videos import write_video

VISITOR_AT_S = 4.4  # when the first of him shows in the doorway
_FPS, _LENGTH_S = 10, 11


def _pictures(name, from_s):
    require(name)
    with av.open(str(scene_path(name))) as container:
        due_s = from_s
        for frame in container.decode(video=0):
            if frame.time >= due_s:
                due_s += 1 / _FPS
                yield frame.to_ndarray(width=320, height=240, format="rgb24")


def street_and_porch(folder):
    """Settings for it. Cars pass from the start, and one visitor comes."""
    halves = zip(_pictures("cdnet-highway", 27), _pictures("cdnet-office", 19), strict=False)
    pictures = map(np.hstack, islice(halves, _FPS * _LENGTH_S))
    video = write_video(folder / "street.mp4", pictures, _FPS, preset="ultrafast")
    return {"source": {"type": "file", "path": video}} | zones(street=LEFT, porch=RIGHT)
