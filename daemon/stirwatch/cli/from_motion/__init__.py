"""Turns Motion's or motionEye's configuration into one of ours for each camera."""

import argparse
import re
import shlex
import sys
import textwrap
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from stirwatch.cli.from_motion.left_over import left_over_notes
from stirwatch.cli.from_motion.reading import Options, read_cameras
from stirwatch.cli.from_motion.translation import translate
from stirwatch.cli.options import INSTALLED_CONFIG
from stirwatch.model.errors import ConfigError, StirwatchError
from stirwatch.settings.loader import load_settings

USUAL_FILES = (Path("/etc/motioneye/motion.conf"), Path("/etc/motion/motion.conf"))
_OF_A_CAMERA = ("video_device", "netcam_url", "mmalcam_name", "@url", "width", "target_dir")


@dataclass(frozen=True)
class _Camera:
    options: Options
    instance: str  # empty for the first
    path: Path
    text: str


class _Dumper(yaml.SafeDumper):
    """Writes a list on one line, unless it holds mappings."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> Any:
        is_flat = not any(isinstance(item, dict) for item in sequence)
        return super().represent_sequence(tag, sequence, flow_style=is_flat)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, nargs="?", help="motion.conf (default: motionEye's, or else Motion's)"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="where to write a file for each camera (default: here); nothing is overwritten",
    )


def run(args: argparse.Namespace) -> int:
    path = args.file or next(filter(Path.exists, USUAL_FILES), USUAL_FILES[-1])
    path = path / "motion.conf" if path.is_dir() else path
    found, failures = read_cameras(path)
    cameras: list[_Camera] = []
    for options in found:
        try:
            cameras.append(_converted(options, cameras, args.output))
        except StirwatchError as error:
            failures.append(str(error))
    _write(cameras)
    for camera in cameras:
        _report(camera)
        try:
            load_settings(camera.path)
        except ConfigError as error:
            failures.append(f"mend this before use: {error}")
    for unused in sorted(set(path.parent.glob("camera-*.conf")) - {each.path for each in found}):
        if path.name == "motion.conf":
            print(f"{unused} was not in use. To convert it, give that file by itself.")
    if cameras:
        print(_next_steps(cameras))
    for failure in failures:
        print(f"stirwatch: {failure}", file=sys.stderr)
    return 1 if failures else 0


def _converted(options: Options, earlier: list[_Camera], folder: Path) -> _Camera:
    if not any(name in options for name in _OF_A_CAMERA):
        raise StirwatchError(f"{options.path}: it describes no camera of Motion's on this machine")
    name = options.text("camera_name")[:64] or f"camera{len(earlier) + 1}"
    instance = _instance(name, {camera.instance for camera in earlier}) if earlier else ""
    if any(camera.options.text("camera_name") == name for camera in earlier):
        name = instance  # on MQTT, the two would be one
    values = translate(options, name, instance, len(earlier))
    text = yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**4)
    heading = "# Converted from Motion's options. `stirwatch example` shows every other setting.\n"
    return _Camera(options, instance, folder / f"{instance or 'stirwatch'}.yaml", heading + text)


def _instance(name: str, taken: set[str]) -> str:
    """A name that the installer accepts."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9_]+", plain))[:40] or "camera"
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3))]
    return next(each for each in names if each not in taken | {"stirwatch"})


def _write(cameras: list[_Camera]) -> None:
    try:
        for camera in cameras:
            if camera.path.exists():
                raise StirwatchError(f"{camera.path} exists; move it, or choose another --output")
        for camera in cameras:
            camera.path.parent.mkdir(parents=True, exist_ok=True)
            camera.path.touch(0o600, exist_ok=False)  # it may hold a password
            camera.path.write_text(camera.text, encoding="utf-8")
    except OSError as error:
        raise StirwatchError(f"can't write {error.filename or 'it'}: {error.strerror}") from None


def _report(camera: _Camera) -> None:
    print(f"Wrote {camera.path}, from {camera.options.path}")
    for heading, notes in (
        ("To check", camera.options.notes),
        ("Not carried over", left_over_notes(camera.options)),
    ):
        if notes:
            print(f"  {heading}:")
        for note in dict.fromkeys(notes):
            print(
                textwrap.fill(
                    note,
                    100,
                    initial_indent="    ",
                    subsequent_indent=" " * 8,
                    break_on_hyphens=False,
                    break_long_words=False,
                )
            )
    print()


def _next_steps(cameras: list[_Camera]) -> str:
    files = [shlex.quote(str(camera.path)) for camera in cameras]
    instances = [camera.instance for camera in cameras[1:]]
    steps = [f"stirwatch run --config {file}" for file in files]
    if INSTALLED_CONFIG.parent.exists():
        steps = [
            f"sudo install -b -m 640 -g stirwatch {' '.join(files)} {INSTALLED_CONFIG.parent}/",
            *(f"sudo deploy/install.sh --camera {instance}" for instance in instances),
            "sudo stirwatch password --network   # if the page is to be on the local network",
            " stirwatch@".join(["sudo systemctl restart stirwatch", *instances]),
        ]
    return "\n  ".join(["Stop Motion, which holds the cameras, and then:", *steps])
