"""Pictures that point straight into the camera's buffers."""

import mmap
from typing import Any

import numpy as np

from stirwatch.model.video import Picture, Plane

PACKED_FORMATS = ("YUYV", "UYVY")
PLANAR_FORMATS = ("YUV420", "NV12")


class Buffers:
    """Maps each buffer once, by itself and not through picamera2's MappedArray: picamera2 can't
    free a buffer while an array points into its mapping, and would leak it at a reconnection.
    A completed request has already synchronised its buffers for reading."""

    def __init__(self, granted: dict[str, Any]) -> None:
        self._granted = granted
        self._mapped: dict[object, Plane] = {}

    def picture(self, request: Any, stream: str) -> Picture:
        """Good until the request is released."""
        config = self._granted[stream]
        buffer = request.request.buffers[request.stream_map[stream]]
        if buffer not in self._mapped:
            memory = mmap.mmap(buffer.planes[0].fd, config["framesize"], prot=mmap.PROT_READ)
            self._mapped[buffer] = np.frombuffer(memory, np.uint8)
        return picture_in(self._mapped[buffer], config)


def picture_in(data: Plane, config: dict[str, Any]) -> Picture:
    """Cuts the padding off one buffer's bytes."""
    (width, height), stride = config["size"], config["stride"]
    rows = data[: height * stride].reshape(height, stride)
    if config["format"] in PACKED_FORMATS:
        pairs = rows[:, : 2 * width].reshape(height, width, 2)
        return Picture(config["format"].lower(), (pairs,), borrowed=True)
    chroma = data[height * stride : height * stride * 3 // 2]
    if config["format"] == "NV12":
        woven = chroma.reshape(height // 2, stride)
        u, v = woven[:, 0:width:2].copy(), woven[:, 1:width:2].copy()
    else:
        u, v = chroma.reshape(2, height // 2, stride // 2)[:, :, : width // 2]
    return Picture("i420", (rows[:, :width], u, v), borrowed=True)
