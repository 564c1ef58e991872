"""Runs inside the Trixie tree: reads libcamera's virtual camera twice, and prints what came.

The virtual camera has no raw modes, and there is no display or DMA heap, so those are filled in.
"""

import json
import mmap
import os
import sys
import threading
import time
from itertools import islice
from types import SimpleNamespace
from unittest.mock import MagicMock

import av
import libcamera

sys.modules["kms"] = MagicMock()
import picamera2  # noqa: E402
from picamera2.allocators.allocator import Allocator  # noqa: E402

from stirwatch.camera.camera import Camera  # noqa: E402
from stirwatch.model.bus import Bus  # noqa: E402
from stirwatch.model.clock import Clock  # noqa: E402
from stirwatch.model.problems import Problems  # noqa: E402
from stirwatch.model.stats import Stats  # noqa: E402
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
    settings = parse_settings("source: {size: 1920x1080}\nanalysis: {max_width: 320}")
    clock, packets = Clock(), []
    problems = Problems(Bus("test", clock))
    recording = SimpleNamespace(add=packets.append, end_stream=lambda is_sub: None)
    camera = Camera(settings, clock, problems, Stats(), recording, lambda: 0, lambda: True)
    frames = camera.frames()
    *_, frame = islice(frames, 40)
    small, full, description = frame.analysis(), frame.full(), camera.video(lambda _: False).device
    camera.stop()
    frames.close()
    while any(thread.name == "camera" for thread in threading.enumerate()):
        time.sleep(0.1)
    decoder = av.CodecContext.create("h264", "r")
    encoded = [av.Packet(each.data) for each in packets if each.stream.codec == "h264"]
    decoded = [(each.width, each.height) for packet in encoded for each in decoder.decode(packet)]
    return {
        "granted": description,
        "problems": problems.standing(),
        "colours": str(colours[-1]),
        "is_rec709": [small.is_rec709, full.is_rec709],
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
colours, name_colours = [], picamera2.utils.colour_space_from_libcamera


def note_colours(granted):
    """The virtual camera chooses for itself. The second time, answer as a Pi does."""
    colours.append(libcamera.ColorSpace.Rec709() if results else name_colours(granted))
    return colours[-1]


picamera2.utils.colour_space_from_libcamera = note_colours
results = []
for _ in range(2):
    results.append(read_once())
print("RESULT", json.dumps(results))
