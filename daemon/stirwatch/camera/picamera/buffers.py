"""Reads the camera's buffers."""

import mmap
from typing import Any

import av
import numpy as np

from stirwatch.model.video import Picture, Plane
from stirwatch.pictures.conversion import picture_of

PACKED_FORMATS = {"YUYV": "yuyv422", "UYVY": "uyvy422"}
PLANAR_FORMATS = ("YUV420", "NV12")


class Buffers:
    """Maps each buffer once, by itself and not through picamera2's MappedArray: picamera2 can't
    free a buffer while an array points into its mapping, and would leak it at a reconnection.
    A completed request has already synchronised its buffers for reading."""

    def __init__(self, granted: dict[str, Any]) -> None:
        self._granted = granted
        self._mapped: dict[object, Plane] = {}

    def copy(self, request: Any, stream: str) -> av.VideoFrame:
        """So that the buffer can go straight back to the camera."""
        config = self._granted[stream]
        buffer = request.request.buffers[request.stream_map[stream]]
        if buffer not in self._mapped:
            memory = mmap.mmap(buffer.planes[0].fd, config["framesize"], prot=mmap.PROT_READ)
            self._mapped[buffer] = np.frombuffer(memory, np.uint8)
        pixels = PACKED_FORMATS.get(config["format"], "yuv420p")
        frame = av.VideoFrame(config["size"][0], config["size"][1], pixels)
        lent = picture_in(self._mapped[buffer], config)
        for plane, own in zip(lent.planes, picture_of(frame, pixels).planes, strict=True):
            own[:] = plane
        return frame


def picture_in(data: Plane, config: dict[str, Any]) -> Picture:
    """Cuts the padding off one buffer's bytes."""
    (width, height), stride = config["size"], config["stride"]
    rows = data[: height * stride].reshape(height, stride)
    if config["format"] in PACKED_FORMATS:
        pairs = rows[:, : 2 * width].reshape(height, width, 2)
        return Picture(config["format"].lower(), (pairs,))
    chroma = data[height * stride : height * stride * 3 // 2]
    if config["format"] == "NV12":
        woven = chroma.reshape(height // 2, stride)
        u, v = woven[:, 0:width:2], woven[:, 1:width:2]
    else:
        u, v = chroma.reshape(2, height // 2, stride // 2)[:, :, : width // 2]
    return Picture("i420", (rows[:, :width], u, v))
