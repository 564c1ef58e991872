"""The paths given to `scan`, as the videos and the folders of images that they mean."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from stirwatch.camera.file import IMAGE_SUFFIXES, holds_video, in_counting_order

# These count even if they can't be opened, so that a broken one is reported.
_VIDEO_SUFFIX = re.compile(
    r"\.(h?26[45]|3gp|asf|avi|dav|flv|hevc|m2?ts|m4v|mjpe?g|mkv|mov|mp4|mpe?g|ogv|ts|webm|wmv)"
)
_PREVIEW_SUFFIXES = {".gif", ".lrf", ".lrv", ".thm"}  # that cameras write beside their videos
_LEAST_UNKNOWN_BYTES = 16_000
_MAX_LABEL_BYTES = 160

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Input:
    path: Path
    label: str  # for naming its outputs; no other input has the same
    size_bytes: int

    @property
    def name(self) -> str:
        return _as_text(self.path)


def find_inputs(paths: Sequence[Path], outputs: Sequence[Path]) -> tuple[list[Input], list[str]]:
    """Each once, in order and without `outputs`; and the folders that could not be searched."""
    inputs: dict[str, Input] = {}
    labels: set[str] = set()
    errors: list[OSError] = []
    skipped = {os.path.realpath(path) for path in outputs}
    for given in paths:
        is_folder = os.path.isdir(given)  # noqa: PTH112 (Path's raises where access is denied)
        files = list(_files_in(given, skipped, errors)) if is_folder else []
        videos = sorted(filter(_is_video, files), key=in_counting_order)
        if videos and (images := sum(path.suffix.lower() in IMAGE_SUFFIXES for path in files)):
            log.warning("%s: scanning its videos, and not its %d images", given, images)
        for path in videos or [given]:
            if (real := os.path.realpath(path)) not in inputs:
                own = path.relative_to(given) if videos else Path(path.name or Path(real).name)
                labels.add(label := _label(own, labels))
                inputs[real] = Input(path, label, _size_bytes(path))
    failures = [f"{e.filename}: {e.strerror}" for e in errors if Path(e.filename) not in paths]
    return list(inputs.values()), failures


def _files_in(folder: Path, skipped: set[str], errors: list[OSError]) -> Iterator[Path]:
    def is_wanted(name: str) -> bool:
        is_systems = name.startswith((".", "$")) or name in (
            "lost+found",
            "System Volume Information",
        )
        return not is_systems and os.path.realpath(Path(parent, name)) not in skipped

    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = filter(is_wanted, folders)
        yield from (Path(parent, name) for name in filter(is_wanted, names))


def _is_video(path: Path) -> bool:
    suffix = path.suffix.lower()
    if _VIDEO_SUFFIX.fullmatch(suffix):
        return True
    if suffix in IMAGE_SUFFIXES or suffix in _PREVIEW_SUFFIXES:
        return False
    return _size_bytes(path) >= _LEAST_UNKNOWN_BYTES and holds_video(path)


def _size_bytes(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _label(path: Path, taken: set[str]) -> str:
    stem = _as_text("_".join([*path.parent.parts, path.stem])).replace("\\", "")
    stem = stem.encode()[-_MAX_LABEL_BYTES:].decode(errors="ignore")
    label, number = stem, 1
    while label in taken:
        number += 1
        label = f"{stem}-{number}"
    return label


def _as_text(name: Path | str) -> str:
    """A card's file names need not be UTF-8, and JSON must be."""
    return os.fsencode(name).decode(errors="backslashreplace")
