"""What to say about a key that doesn't exist."""

from collections.abc import Iterator

from stirwatch.settings.base import Section
from stirwatch.settings.root import Settings
from stirwatch.settings.scalars import nearest
from stirwatch.settings.schema import fields_of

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
    "camera_name": "camera",
}


def unknown_key(name: str, section: type[Section]) -> str:
    valid = fields_of(section)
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
