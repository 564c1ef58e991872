"""What to say about a key that doesn't exist, and about another program's file."""

import re
from collections.abc import Iterator

from stirwatch.settings.base import Section
from stirwatch.settings.root import Settings
from stirwatch.settings.scalars import nearest
from stirwatch.settings.schema import fields_of
from stirwatch.settings.web import WebSettings

# Words from Motion and Frigate, with the setting that does the same job here.
_OTHER_WORDS = {
    "threshold": "detection.sensitivity",
    "noise_level": "detection.sensitivity",
    "contour_area": "detection.min_size",
    "event_gap": "events.quiet_gap",
    "minimum_motion_frames": "events.confirm",
    "pre_capture": "recording.pre_roll",
    "post_capture": "recording.post_roll",
    "target_dir": "storage.dir",
    "netcam_url": "source.url",
    "netcam_high_url": "source.url",
    "camera_name": "camera",
}
_SEVERAL_CAMERAS = (
    "each camera has a file and a process of its own: add one with "
    "`sudo deploy/install.sh --camera NAME` (see Several cameras in docs/install.md)"
)
_WEB_LOGIN = "the page's password is stored as a hash: set it with `stirwatch password`"
# Keys that people expect, for which the nearest spelling would mislead.
_EXPECTED = {
    (Settings, "cameras"): _SEVERAL_CAMERAS,
    (Settings, "sources"): _SEVERAL_CAMERAS,
    (WebSettings, "password"): _WEB_LOGIN,
    (WebSettings, "username"): f"there are no user names, and {_WEB_LOGIN}",
}
_MOTION_LINE = re.compile(
    rb"^(?:daemon|setup_mode|video_?device|netcam_\w+|mmalcam_name|framerate|target_dir|threshold"
    rb"|camera_(?:name|dir)|event_gap|webcontrol_\w+|stream_port)[ \t=]+[^:\s]"
    rb"|^(?:camera|thread)[ \t=]+[^:\s].*\.conf\s*$",
    re.MULTILINE,
)


def is_motions_file(data: bytes) -> bool:
    """It has options of Motion's, written Motion's way, and none of our sections."""
    sections = "|".join(fields_of(Settings)).encode()
    return bool(_MOTION_LINE.search(data)) and not re.search(rb"(?m)^(%s) *:" % sections, data)


def unknown_key(name: str, section: type[Section]) -> str:
    valid = fields_of(section)
    if hint := _EXPECTED.get((section, name.lower())):
        return f"unknown key; {hint}"
    if guess := nearest(name, valid, cutoff=0.75):
        return f"unknown key; did you mean {guess}?"
    if homes := [path for path in _paths(Settings) if path.rpartition(".")[2] == name]:
        return f"unknown key here; check the indentation: did you mean {' or '.join(homes)}?"
    if word := nearest(name, _OTHER_WORDS, cutoff=0.8):
        return f"unknown key; in place of {word}, did you mean {_OTHER_WORDS[word]}?"
    if guess := nearest(name, valid):
        return f"unknown key; did you mean {guess}?"
    return f"unknown key; the keys here are {', '.join(valid)}"


def _paths(section: type[Section], prefix: str = "") -> Iterator[str]:
    for name, (_, shape) in fields_of(section).items():
        yield prefix + name
        if shape.is_section:
            yield from _paths(shape.kind, f"{prefix}{name}.")
