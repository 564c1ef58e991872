"""A pretend Raspberry Pi for the real picamera2 package, steered through a JSON file.

A file lets a test break the camera of a daemon in another process:
`python -m tests.cameras.standin.board run --config FILE` is `stirwatch run` on this board.
"""

import ctypes
import json
import os
import sys
import termios
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

STATE_VARIABLE = "STANDIN_BOARD"
HEALTHY = {
    "platform": "PISP",
    "connected": True,
    "busy": False,
    "heap_allowed": True,
    "focus_motor": False,
    "grants": {},
    "refuses": [],
    "stalled": False,
    "stop_hangs": False,
    "scene": "yard",
    "exposure_us": 10000,  # that the light calls for
    "sensor": "imx219",
    "encoder_fails_at": None,  # "open", or the name of an ioctl
}


def state():
    return json.loads(Path(os.environ[STATE_VARIABLE]).read_text())


def set_state(**changes):
    path = Path(os.environ[STATE_VARIABLE])
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps((state() if path.exists() else HEALTHY) | changes))
    draft.replace(path)
    if "picamera2" in sys.modules:
        _apply_platform()


class MemoryHeap:
    """The kernel's DMA heap, on memfds, so that picamera2's own allocator runs."""

    def __init__(self):
        if not state()["heap_allowed"]:
            raise PermissionError(13, "Permission denied", "/dev/dma_heap/vidbuf_cached")

    def alloc(self, name, size):
        fd = os.memfd_create(name)
        os.ftruncate(fd, size)
        return SimpleNamespace(get=lambda: fd, isValid=lambda: True)

    def close(self):
        pass


class SyncArgument(ctypes.Structure):
    _fields_ = [("flags", ctypes.c_uint64)]


def install():
    """Must come before anything imports picamera2."""
    from tests.cameras.standin import libcamera

    sys.modules["libcamera"] = libcamera
    sys.modules["kms"] = MagicMock()
    sys.modules["picamera2.dma_heap"] = SimpleNamespace(
        DmaHeap=MemoryHeap,
        dma_buf_sync=SyncArgument,
        DMA_BUF_IOCTL_SYNC=termios.FIONREAD,  # harmless on a memfd
        **{f"DMA_BUF_SYNC_{flag}": 0 for flag in ("START", "END", "READ", "RW")},
    )
    from tests.cameras.standin import codec

    codec.install()
    _apply_platform()


def _apply_platform():
    import picamera2

    picamera2.Picamera2.platform = picamera2.Platform[state()["platform"]]


if __name__ == "__main__":
    from stirwatch.cli.main import main

    install()
    sys.exit(main())
