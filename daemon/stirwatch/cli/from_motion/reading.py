"""Motion's files, read as Motion 4 reads them, with what motionEye keeps in their comments."""

import os
import re
from pathlib import Path

from stirwatch.model.errors import StirwatchError

MAX_FILE_BYTES = 1_000_000
MAX_CAMERAS = 64

_OPTION = re.compile(r"\s*(?:#\s*(?=@\w))?([^\s=#;][^\s=]*)[\s=]*(.*)")
# Names from before Motion 4.4, and from Motion 5.
_RENAMED = {
    "thread": "camera",
    "config_dir": "camera_dir",
    "device_name": "camera_name",
    "device_id": "camera_id",
    "videodevice": "video_device",
    "v4l2_device": "video_device",
    "vid_control_params": "video_params",
    "v4l2_params": "video_params",
    "libcam_device": "mmalcam_name",
    "mmalcam_control_params": "mmalcam_params",
    "netcam_highres": "netcam_high_url",
    "rtsp_uses_tcp": "netcam_use_tcp",
    "ffmpeg_output_movies": "movie_output",
    "ffmpeg_passthrough": "movie_passthrough",
    "max_movie_time": "movie_max_time",
    "output_pictures": "picture_output",
    "gap": "event_gap",
}


class Options:
    """One camera's options. It knows which were asked for, so that the rest can be listed."""

    def __init__(self, path: Path, values: dict[str, str]) -> None:
        self.path = path
        self.notes: list[str] = []  # what its owner should know
        self._values = values
        self._asked: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def text(self, name: str, default: str = "") -> str:
        self._asked.add(name)
        if "\ufffd" in (value := self._values.get(name, default)):
            raise StirwatchError(f"{self.path}: {name} is not UTF-8 text: save the file as UTF-8")
        return value

    def number(self, name: str, default: int) -> int:
        """Motion takes the digits that a value starts with."""
        value = self.text(name)
        if digits := re.match(r"[-+]?\d{1,9}", value):
            if re.match(r"[.,]\d", value[digits.end() :]):
                self.note(name, f"taken as {digits[0]}, because Motion reads no further")
            return int(digits[0])
        if value and value.lower() not in ("off", "no"):
            self.note(name, f"is not a number, so {default} was assumed")
        return default

    def is_on(self, name: str, default: bool = False) -> bool:
        value = self.text(name, "on" if default else "off").lower()
        if value not in ("1", "yes", "on", "0", "no", "off", ""):
            self.note(name, "taken as off, because Motion knows only on, yes and 1 for on")
        return value in ("1", "yes", "on")

    def file(self, name: str) -> Path:
        return _found(self.text(name), self.path)

    def note(self, name: str, text: str) -> None:
        self.notes.append(f"{name}: {text}")

    def left_over(self) -> list[str]:
        """The options that are in use, and that nobody asked for."""
        return [
            name
            for name, value in self._values.items()
            if name not in self._asked and value.lower() not in ("", "0", "off", "no", "none")
        ]


def read_cameras(path: Path) -> tuple[list[Options], list[str]]:
    """The cameras, and why any of their files could not be read."""
    shared: dict[str, str] = {}
    wanted: list[tuple[Path, dict[str, str]]] = []
    failures = []
    for name, value in _lines(path):
        # A camera inherits what stands above its line, and nothing below.
        if name == "camera":
            wanted.append((_found(value, path), dict(shared)))
        elif name == "camera_dir" and (folder := _found(value, path)).is_dir():
            wanted += [(file, dict(shared)) for file in sorted(folder.glob("?*.conf"))]
        elif name == "camera_dir":
            failures.append(f"{path}: its camera_dir, {folder}, is not a folder")
        else:
            shared[name] = value
    if len(wanted) > MAX_CAMERAS:
        raise StirwatchError(f"{path}: over the limit of {MAX_CAMERAS} cameras")
    if "conf_path" in shared and path.name != "motion.conf":  # motioneye.conf
        beside = path.with_name("motion.conf")
        return read_cameras(beside if beside.exists() else Path(shared["conf_path"], beside.name))
    cameras = [] if wanted or failures else [Options(path, shared)]
    for file, inherited in wanted:
        try:
            cameras.append(Options(file, inherited | dict(_lines(file))))
        except StirwatchError as error:
            failures.append(str(error))
    return cameras, failures


def _lines(path: Path) -> list[tuple[str, str]]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        hint = "; try sudo" if isinstance(error, PermissionError) else ""
        raise StirwatchError(f"{path}: {error.strerror}{hint}") from None
    if len(data) > MAX_FILE_BYTES:
        raise StirwatchError(f"{path}: over the limit of {MAX_FILE_BYTES // 10**6}MB")
    if b"\0" in data:
        raise StirwatchError(f"{path}: this is not UTF-8 text: save the file as UTF-8")
    options = []
    for line in data.splitlines():
        # Other encodings matter only in a value that is used, and comments are full of them.
        if match := _OPTION.fullmatch(line[:4096].decode("utf-8-sig", "replace").strip()):
            name, value = match[1].lower(), match[2]
            if len(value) > 1 and value[0] == value[-1] in "\"'" and "params" not in name:
                value = value[1:-1]
            options.append((_RENAMED.get(name, name), value))
    return options


def _found(text: str, named_in: Path) -> Path:
    """Files that were copied from another machine lie beside the one that names them."""
    named, beside = named_in.parent / text, named_in.parent / Path(text).name
    return beside if not os.access(named, os.F_OK) and os.access(beside, os.F_OK) else named
