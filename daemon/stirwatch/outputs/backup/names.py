"""Names at the destination: CAMERA/DAY/FILE, with what is not an event's own in a subfolder."""

import re
from pathlib import PurePosixPath

# What FAT, exFAT and SMB refuse or change, and what would hide a folder or lead out of it.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\U00010000-\U0010ffff]|^[. ]|[. ]\Z')
_WINDOWS_DEVICE = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|\Z))", re.IGNORECASE)


def camera_folder(camera: str) -> str:
    return _WINDOWS_DEVICE.sub("_", _UNSAFE.sub("_", camera))


def name_of(camera: str, stored_path: str, subfolder: str = "") -> PurePosixPath:
    stored = PurePosixPath(stored_path)
    return PurePosixPath(camera_folder(camera), stored.parent.name, subfolder, stored.name)


def piece_name(camera: str, clip_path: str, number: int) -> PurePosixPath:
    name = name_of(camera, clip_path, "early")
    return name.with_stem(f"{name.stem}+{number:03}")
