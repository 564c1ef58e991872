"""The hardware encoder of a Pi 4, /dev/video11, under picamera2's own V4L2 code.

That code starts it, polls it and stops it. The frames go to x264 instead of to the device.
"""

import errno
import mmap
import os
from types import SimpleNamespace

import videodev2
from picamera2 import encoders
from picamera2.encoders import h264_encoder, v4l2_encoder
from picamera2.outputs import Output

from tests.cameras.standin import board

OPENED = []
_SILENT, _ = os.pipe()


def _open(path, *options, **more):
    """A V4L2 device that isn't streaming answers a poll at once, as a pipe with no writer does."""
    if board.state()["encoder_fails_at"] == "open":
        raise FileNotFoundError(errno.ENOENT, "No such file or directory", path)
    reader, writer = os.pipe()
    os.close(writer)
    OPENED.append(os.fdopen(reader, "rb", 0))
    return OPENED[-1]


def _ioctl(device, request, argument):
    if request == videodev2.VIDIOC_S_FMT:
        device.size = argument.fmt.pix_mp.width, argument.fmt.pix_mp.height
    fails = request == getattr(videodev2, board.state()["encoder_fails_at"] or "", None)
    if request == videodev2.VIDIOC_STREAMON:
        fails |= -(-device.size[0] // 16) * -(-device.size[1] // 16) > 8192
    if fails:
        raise OSError(errno.ESRCH, "No such process")
    if request == videodev2.VIDIOC_STREAMON:  # from now on a poll waits
        os.dup2(_SILENT, device.fileno())
    return 0


class Encoder(h264_encoder.H264Encoder):
    def _start(self):
        super()._start()
        self._x264 = x264 = encoders.LibavH264Encoder(
            self.bitrate, self.repeat, self.iperiod, self.framerate
        )
        x264.size, x264.format, x264.stride = self.size, self.format, self.stride
        x264.output = output = Output()
        output.outputframe = lambda data, keyframe, time_us, *_: self.outputframe(
            data, keyframe, time_us
        )
        x264.start()

    def _encode(self, stream, request):
        self._timestamp(request)
        self._x264.encode(stream, request)


def install():
    v4l2_encoder.open = _open
    v4l2_encoder.fcntl = SimpleNamespace(ioctl=_ioctl)
    v4l2_encoder.mmap = SimpleNamespace(**vars(mmap) | {"mmap": lambda *_, **__: mmap.mmap(-1, 1)})
    encoders.H264Encoder = Encoder
