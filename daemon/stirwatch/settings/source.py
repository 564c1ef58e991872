import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from stirwatch.model.orientation import Orientation
from stirwatch.settings.base import Section, SettingError, about, duration
from stirwatch.settings.camera_url import CameraUrl

MAX_SIDE_PX = 8192
KEYS_FOR_EVERY_TYPE = "type", "rotate", "hflip", "vflip"
KEYS_BY_TYPE = {
    "picamera": "number size fps timeout sensor_mode bitrate autofocus focus_distance "
    "exposure_time gain exposure_compensation white_balance colour_gains",
    "usb": "path size fps timeout format",
    "url": "url analysis_url username password fps timeout transport ca_file check_certificate",
    "file": "path loop",
    "demo": "",
}
WhiteBalance = Literal[
    "auto", "incandescent", "tungsten", "fluorescent", "indoor", "daylight", "cloudy"
]


class SourceSettings(Section):
    """Where the pictures come from."""

    type: Annotated[
        Literal["auto", "picamera", "usb", "url", "file", "demo"],
        about("The kind of source. `auto` is `url` if there is one, and otherwise `picamera`."),
    ] = "auto"
    path: Annotated[
        Path | None,
        about(
            "For `file`: a video or a folder of images, played in real time. "
            "For `usb`: the device, /dev/video0 unless given."
        ),
    ] = None
    loop: Annotated[bool, about("For `file`: start again at the end, instead of exiting.")] = False
    url: Annotated[
        str | None, about("For `url`: an rtsp, rtsps, http or https address.", max_length=2048)
    ] = None
    analysis_url: Annotated[
        str | None,
        about(
            "For `url`: the camera's smaller stream, to analyse while `url` is recorded.",
            max_length=2048,
        ),
    ] = None
    username: Annotated[
        str | None, about("For `url`: the login, for both addresses.", max_length=256)
    ] = None
    password: Annotated[
        str | None, about("For `url`: its password, exactly as it is, in quotes.", max_length=256)
    ] = None
    rotate: Annotated[
        int, about("Turn the picture clockwise by 90, 180 or 270 degrees.", ge=0, le=270)
    ] = 0
    hflip: Annotated[bool, about("Mirror left and right, before any turn.")] = False
    vflip: Annotated[bool, about("Mirror top and bottom, before any turn.")] = False
    transport: Annotated[Literal["tcp", "udp"], about("For `url`: how RTSP carries video.")] = "tcp"
    check_certificate: Annotated[
        bool, about("For `url` with rtsps or https. Off, anyone on the way can pose as the camera.")
    ] = True
    ca_file: Annotated[
        Path | None,
        about(
            "For `url`: the camera's own certificate, or the authority that signed it.",
            default="the system's",
        ),
    ] = None
    timeout_s: Annotated[
        float, duration("A camera that sends no picture for this long is lost.", ge=1, le=20)
    ] = 4.0
    size: Annotated[
        str | None,
        about("For `picamera` and `usb`: the size of clips, 1280x720 and 640x480 unless given."),
    ] = None
    fps: Annotated[
        float,
        about(
            "For `picamera`, `usb` and a `url` of single pictures: frames a second.", ge=1, le=120
        ),
    ] = 15.0
    format: Annotated[
        Literal["auto", "yuyv", "mjpeg"],
        about("For `usb`: `auto` prefers YUYV up to 640x480, and MJPEG above."),
    ] = "auto"
    number: Annotated[int, about("For `picamera`: which camera, from 0.", ge=0, le=15)] = 0
    sensor_mode: Annotated[
        str | None,
        about(
            "For `picamera`: the sensor's readout, as 2304x1296, or 2304x1296:10 with bit depth."
        ),
    ] = None
    bitrate: Annotated[
        float, about("For `picamera`: Mbit/s from the hardware encoder.", ge=0.1, le=25)
    ] = 3.0
    autofocus: Annotated[bool, about("For `picamera`: keep refocusing.")] = False
    focus_distance: Annotated[
        float | None, about("For `picamera`: fix the focus at this many metres.")
    ] = None
    exposure_time_s: Annotated[
        float, duration("For `picamera`: a fixed exposure time. 0s is automatic.", le=1)
    ] = 0.0
    gain: Annotated[
        float, about("For `picamera`: a fixed analogue gain. 0 is automatic.", ge=0, le=64)
    ] = 0.0
    exposure_compensation: Annotated[
        float, about("For `picamera`: stops brighter, or darker if negative.", ge=-8, le=8)
    ] = 0.0
    white_balance: Annotated[WhiteBalance, about("For `picamera`: the kind of light.")] = "auto"
    colour_gains: Annotated[
        tuple[float, float] | None,
        about("For `picamera`: fix the white balance at these red and blue gains."),
    ] = None

    def __post_init__(self) -> None:
        if self.type == "auto":
            msgspec.structs.force_setattr(self, "type", "url" if self.url else "picamera")
        self._refuse_keys_of_other_types()
        if self.rotate % 90:
            raise SettingError("rotate", "must be 0, 90, 180 or 270")
        if self.type == "file" and self.path is None:
            raise SettingError("type", "a file source needs `path`")
        if self.type == "file" and self.path and not self.path.exists():
            raise SettingError("path", f"{self.path} does not exist")
        if self.type == "url":
            self._check_urls()
        if self.focus_distance is not None and (self.autofocus or not self.focus_distance >= 0.03):
            raise SettingError("focus_distance", "must be 0.03 or more, with `autofocus` off")
        if self.colour_gains and not all(0 < gain <= 32 for gain in self.colour_gains):
            raise SettingError("colour_gains", "each must be above 0 and at most 32")
        if self.exposure_time_s * self.fps > 1:
            raise SettingError("exposure_time", f"is longer than a frame at {self.fps:g} fps")
        self.size_px()
        self.sensor()

    def size_px(self) -> tuple[int, int]:
        if self.size is None:
            return (640, 480) if self.type == "usb" else (1280, 720)
        return _parse_size("size", self.size)

    def sensor(self) -> tuple[tuple[int, int], int | None] | None:
        """The sensor mode's size and bit depth."""
        if self.sensor_mode is None:
            return None
        size, _, bits = self.sensor_mode.partition(":")
        if bits not in ("", "8", "10", "12", "14", "16"):
            raise SettingError("sensor_mode", "the bit depth after `:` is 8, 10, 12, 14 or 16")
        return _parse_size("sensor_mode", size), int(bits) if bits else None

    def orientation(self) -> Orientation:
        return Orientation.of(self.rotate, self.hflip, self.vflip)

    def address(self, key: str) -> CameraUrl:
        """Of `url` or `analysis_url`, with the login."""
        return CameraUrl(getattr(self, key), self.username, self.password)

    def _check_urls(self) -> None:
        if self.url is None:
            raise SettingError("type", "a url source needs `url`")
        if self.username is not None and self.password is None:
            raise SettingError(
                "username", "needs `password`; put it in quotes, even if it is empty"
            )
        is_encrypted = False
        for key in ("url", "analysis_url") if self.analysis_url else ("url",):
            try:
                is_encrypted |= self.address(key).is_encrypted
            except ValueError as error:
                raise SettingError(key, str(error)) from None
        if self.ca_file and not (is_encrypted and self.check_certificate):
            raise SettingError("ca_file", "this needs rtsps or https, and `check_certificate` on")
        if self.ca_file and not self.ca_file.is_file():
            raise SettingError("ca_file", f"{self.ca_file} does not exist")

    def _refuse_keys_of_other_types(self) -> None:
        for field in msgspec.structs.fields(self):
            key = field.encode_name
            if key in KEYS_FOR_EVERY_TYPE:
                continue
            types = [kind for kind, keys in KEYS_BY_TYPE.items() if key in keys.split()]
            if self.type not in types and getattr(self, field.name) != field.default:
                raise SettingError(key, f"is for type {' or '.join(types)}, not {self.type}")


def _parse_size(key: str, text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*(\d{2,4})\s*[xX\u00d7]\s*(\d{2,4})\s*", text):
        width, height = int(match[1]), int(match[2])
        if all(32 <= side <= MAX_SIDE_PX and side % 2 == 0 for side in (width, height)):
            return width, height
    raise SettingError(key, f"must be like 1280x720, with even sides from 32 to {MAX_SIDE_PX}")
