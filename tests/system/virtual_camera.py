"""Runs inside the Trixie tree: reads libcamera's virtual camera twice, and prints what came.

The virtual camera has no raw modes, and there is no display or DMA heap, so those are filled in.
"""

import json
import mmap
import os
import sys
from itertools import islice
from unittest.mock import MagicMock

import av
import libcamera

sys.modules["kms"] = MagicMock()
import picamera2  # noqa: E402
from picamera2.allocators.allocator import Allocator  # noqa: E402

from stirwatch.camera.opening import build_camera, reconnecting  # noqa: E402
from stirwatch.model.status import Hub  # noqa: E402
from stirwatch.settings.loader import parse_settings  # noqa: E402


class MemoryAllocator(Allocator):
    def allocate(self, configuration, _use_case):
        self._buffers, self._memory = {}, {}
        self.sync = lambda _allocator, buffer, _write: Mapping(self._memory[buffer])
        for stream in configuration:
            self._buffers[stream.stream] = [
                self._buffer(stream) for _ in range(stream.buffer_count)
            ]

    def buffers(self, stream):
        return self._buffers[stream]

    def _buffer(self, stream):
        fd = os.memfd_create("buffer")
        os.ftruncate(fd, stream.frame_size)
        luma = stream.stride * stream.size.height
        chroma = [luma // 2] if str(stream.pixel_format) == "NV12" else [luma // 4] * 2
        planes, offset = [], 0
        for length in luma, *chroma:
            planes.append(libcamera.FrameBuffer.Plane())
            planes[-1].fd, planes[-1].offset, planes[-1].length = fd, offset, length
            offset += length
        buffer = libcamera.FrameBuffer(planes)
        self._memory[buffer] = mmap.mmap(fd, stream.frame_size)
        return buffer


class Mapping:
    def __init__(self, memory):
        self._memory = memory

    def __enter__(self):
        return self._memory

    def __exit__(self, *_):
        pass


def read_once():
    hub = Hub(parse_settings("source: {size: 1920x1080}\nanalysis: {max_width: 320}"))
    camera = build_camera(hub)
    frames = reconnecting(camera, hub).frames()
    decoder, decoded = av.CodecContext.create("h264", "r"), []
    for frame in islice(frames, 30):
        small, full = frame.analysis().keep(), frame.full().keep()
        for packet in frame.packets:
            decoded += [
                (each.width, each.height) for each in decoder.decode(av.Packet(packet.data))
            ]
    frames.close()
    return {
        "granted": camera.granted,
        "problems": hub.problems.standing(),
        "offset_s": frame.offset_s,
        "decoded": decoded,
        "small_means": [float(plane[len(plane) // 2].mean()) for plane in small.planes],
        "full_means": [float(plane[len(plane) // 2].mean()) for plane in full.planes],
        "small_levels": len(set(small.planes[0][90].tolist())),
        "small_size": [small.width, small.height],
    }


picamera2.picamera2.DmaAllocator = MemoryAllocator
picamera2.dma_heap.DmaHeap = MagicMock()
picamera2.encoders.H264Encoder = picamera2.encoders.LibavH264Encoder
picamera2.Picamera2._get_raw_modes = lambda _: [{"format": "NV12", "size": (1920, 1080)}]
print("RESULT", json.dumps([read_once(), read_once()]))
