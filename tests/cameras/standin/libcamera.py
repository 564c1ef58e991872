"""As much of libcamera's Python binding as picamera2 needs, with one simulated Pi camera.

Formats and strides follow libcamera's Raspberry Pi pipelines. Faults come from `board.state()`.
"""

import enum
import mmap
import os
import queue
import sys
import threading
import time
from dataclasses import astuple, dataclass
from types import SimpleNamespace

import numpy as np

from tests.cameras import scenes
from tests.cameras.standin import board
from tests.cameras.standin.sensors import LONGEST_EXPOSURE_US, SENSORS

_libcamera = sys.modules[__name__]
PADDING = 255
PixelFormat = str
SensorConfiguration = SimpleNamespace
StreamRole = enum.Enum("StreamRole", "Raw StillCapture VideoRecording Viewfinder")
ControlType = enum.Enum("ControlType", "Number Rectangle Size")
Orientation = enum.Enum(
    "Orientation", [f"Rotate{angle}{how}" for angle in (0, 90, 180, 270) for how in ("", "Mirror")]
)
FrameMetadata = SimpleNamespace(Status=enum.Enum("Status", "Success Error"))


@dataclass
class Size:
    width: int
    height: int

    to_tuple = astuple


@dataclass
class Rectangle:
    x: int
    y: int
    width: int
    height: int

    to_tuple = astuple


@dataclass(frozen=True)
class ControlId:
    name: str
    type: ControlType = ControlType.Number


CONTROLS = [
    "FrameDurationLimits",
    "NoiseReductionMode",
    "ExposureTime",
    "ExposureTimeMode",
    "ExposureValue",
    "AeExposureMode",
    "AnalogueGain",
    "AnalogueGainMode",
    "AwbMode",
    "ColourGains",
]
FOCUS_CONTROLS = ["AfMode", "LensPosition"]
controls = SimpleNamespace(
    **{name: ControlId(name) for name in [*CONTROLS, *FOCUS_CONTROLS, "SensorTimestamp"]},
    draft=SimpleNamespace(NoiseReductionModeEnum=SimpleNamespace(Fast=1, HighQuality=2, Minimal=3)),
    AeExposureModeEnum=enum.Enum("AeExposureModeEnum", "Normal Short Long"),
    AfModeEnum=enum.Enum("AfModeEnum", "Manual Auto Continuous"),
    AwbModeEnum=enum.Enum(
        "AwbModeEnum", "Auto Incandescent Tungsten Fluorescent Indoor Daylight Cloudy"
    ),
)


class Transform:
    def __init__(self, other=None, *, hflip=False, vflip=False, transpose=False):
        flags = {"hflip": bool(hflip), "vflip": bool(vflip), "transpose": bool(transpose)}
        vars(self).update(vars(other) if other else flags)

    def __str__(self):
        return str(vars(self))


class ColorSpace:
    """Like the binding's, it has no `==`, and prints with its class's name."""

    YcbcrEncoding = enum.Enum("YcbcrEncoding", "Null Rec601 Rec709")
    Range = enum.Enum("Range", "Full Limited")

    def __init__(self, other):
        vars(self).update(vars(other))

    def __str__(self):
        return f"<libcamera.ColorSpace '{self._name}'>"


def _add_colour_space(maker, name, primaries, transfer, encoding, levels):
    facts = SimpleNamespace(_name=name, primaries=primaries, transferFunction=transfer)
    facts.ycbcrEncoding, facts.range = ColorSpace.YcbcrEncoding[encoding], ColorSpace.Range[levels]
    setattr(ColorSpace, maker, lambda: ColorSpace(facts))


_add_colour_space("Raw", "RAW", "Raw", "Linear", "Null", "Full")
_add_colour_space("Sycc", "sYCC", "Rec709", "Srgb", "Rec601", "Full")
_add_colour_space("Smpte170m", "SMPTE170M", "Smpte170m", "Rec709", "Rec601", "Limited")
_add_colour_space("Rec709", "Rec709", "Rec709", "Rec709", "Rec709", "Limited")


class FrameBuffer:
    Plane = SimpleNamespace

    def __init__(self, planes):
        self.planes = planes
        self.metadata = SimpleNamespace(status=FrameMetadata.Status.Success)


class Request:
    Status = enum.Enum("Status", "Complete Cancelled")

    def __init__(self, cookie):
        self.cookie, self.status = cookie, Request.Status.Complete
        self.buffers, self.metadata = {}, {}

    def add_buffer(self, stream, buffer):
        self.buffers[stream] = buffer

    def reuse(self):
        self.metadata = {}


class StreamConfiguration:
    @property
    def formats(self):
        modes = SENSORS[board.state()["sensor"]]
        return SimpleNamespace(
            pixel_formats=sorted({mode.format for mode in modes}),
            sizes=lambda pixels: [Size(*mode.size) for mode in modes if mode.format == pixels],
        )

    def validate(self):
        state = board.state()
        self.pixel_format = state["grants"].get(self.pixel_format, self.pixel_format)
        packed = self.pixel_format in ("YUYV", "UYVY")
        align = 128 if state["platform"] == "PISP" and not packed else 64
        self.stride = -(-self.size.width * (1 + packed) // align) * align
        self.frame_size = self.stride * self.size.height * (2 if packed else 3) // 2
        self.stream = self

    def draw(self, buffer, luma):
        """Grey with U = 120 and V = 136, so that swapped planes show."""
        height, width = luma.shape
        with mmap.mmap(buffer.planes[0].fd, self.frame_size) as memory:
            data = np.full(self.frame_size, PADDING, np.uint8)
            rows = data.reshape(-1, self.stride)
            if self.pixel_format in ("YUYV", "UYVY"):
                y = self.pixel_format.index("Y")
                rows[:, y : 2 * width : 2] = luma
                rows[:, 1 - y : 2 * width : 4], rows[:, 3 - y : 2 * width : 4] = 120, 136
            elif self.pixel_format == "NV12":
                rows[:height, :width] = luma
                rows[height:, 0:width:2], rows[height:, 1:width:2] = 120, 136
            else:
                rows[:height, :width] = luma
                u, v = rows[height:].reshape(2, height // 2, -1)
                u[:, : width // 2], v[:, : width // 2] = 120, 136
            memory[:] = data.tobytes()


class CameraConfiguration(list):
    Status = enum.Enum("Status", "Valid Adjusted Invalid")
    sensor_config = None
    at = list.__getitem__

    def validate(self):
        if any(stream.pixel_format in board.state()["refuses"] for stream in self):
            result = self.Status.Invalid
        else:
            result = self.Status.Adjusted
        for stream in self:
            stream.validate()
        return result


class Camera:
    id = "/base/soc/i2c0mux/i2c@1/imx219@10"
    create_request = Request

    def __init__(self, manager):
        self._manager = manager
        self._acquired = False
        self.mode = None

    @property
    def properties(self):
        return {ControlId("Model"): board.state()["sensor"], ControlId("ColorFilterArrangement"): 0}

    @property
    def controls(self):
        names = CONTROLS + FOCUS_CONTROLS * board.state()["focus_motor"]
        limits = dict.fromkeys(map(ControlId, names), (0, 10**6, 0))
        limits[controls.FrameDurationLimits] = 33333, 120000, 33333
        crop = ControlId("ScalerCrop", ControlType.Rectangle)
        limits[crop] = Rectangle(0, 0, 0, 0), Rectangle(65535, 65535, 65535, 65535), None
        if self.mode:  # these two mean something only once a mode is set
            limits[controls.FrameDurationLimits] = int(1e6 / self.mode.fps), 10**7, 33333
            limits[crop] = Rectangle(0, 0, 64, 64), Rectangle(*self.mode.crop), None
        return {
            control: SimpleNamespace(min=least, max=most, default=usual)
            for control, (least, most, usual) in limits.items()
        }

    def acquire(self):
        if self._acquired or board.state()["busy"]:
            raise RuntimeError("Failed to acquire camera: Device or resource busy")
        self._acquired, self.mode = True, None

    def release(self):
        self._acquired = False

    def generate_configuration(self, roles):
        return CameraConfiguration(StreamConfiguration() for _ in roles)

    def configure(self, configuration):
        self.configuration, sensor = configuration, configuration.sensor_config
        (self.mode,) = (
            mode
            for mode in SENSORS[board.state()["sensor"]]
            if (mode.size, mode.bit_depth) == (sensor.output_size.to_tuple(), sensor.bit_depth)
        )

    def queue_request(self, request):
        self._queued.append(request)

    def start(self, values):
        self.started_with = {control.name: value for control, value in values.items()}
        self._queued, self._stopping = [], threading.Event()
        self._sensor = threading.Thread(target=self._run_sensor, name="sensor", daemon=True)
        self._sensor.start()

    def stop(self):
        while board.state()["stop_hangs"]:
            time.sleep(0.1)
        self._stopping.set()
        self._sensor.join()

    def _run_sensor(self):
        rng = np.random.default_rng(0)
        timed_out = False
        frame_us = max(self.started_with["FrameDurationLimits"][0], int(1e6 / self.mode.fps))
        exposure_mode = self.started_with.get("AeExposureMode", controls.AeExposureModeEnum.Normal)
        longest_us = min(frame_us, LONGEST_EXPOSURE_US[exposure_mode.name])
        while not self._stopping.wait(frame_us / 1e6):
            state = board.state()
            # After a frontend timeout the real one delivers nothing until it is restarted.
            timed_out = timed_out or state["stalled"]
            if timed_out or not self._queued:
                continue
            request = self._queued.pop(0)
            now_ns = time.monotonic_ns()
            for stream, buffer in request.buffers.items():
                if not stream.pixel_format.startswith("SRGGB"):
                    size = stream.size.width, stream.size.height
                    stream.draw(buffer, scenes.picture(state["scene"], size, now_ns / 1e9, rng))
            request.metadata = {
                controls.SensorTimestamp: now_ns,
                controls.ExposureTime: self.started_with.get("ExposureTime")
                or min(state["exposure_us"], longest_us),
                controls.AnalogueGain: 2.0,
            }
            self._manager.ready.put(request)
            os.eventfd_write(self._manager.event_fd, 1)


class CameraManager:
    def __init__(self):
        self.event_fd = os.eventfd(0, os.EFD_NONBLOCK)
        self.ready = queue.SimpleQueue()
        self.camera = Camera(self)

    @staticmethod
    def singleton():
        return _manager

    @property
    def cameras(self):
        return [self.camera] * board.state()["connected"]

    def get_ready_requests(self):
        os.eventfd_write(self.event_fd, 1)
        os.eventfd_read(self.event_fd)
        return [self.ready.get() for _ in range(self.ready.qsize())]


_manager = CameraManager()
