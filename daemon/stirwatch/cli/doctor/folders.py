"""Whether the daemon can write where it is told to, and has room there."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from stirwatch.cli.doctor.finding import Finding
from stirwatch.settings.base import GB
from stirwatch.settings.root import Settings
from stirwatch.settings.units import format_size

# As in deploy/stirwatch.service, whose own folders systemd creates.
SERVICE_FOLDERS = ("/var/lib/stirwatch", "/run/stirwatch")
SANDBOX_OPENINGS = ("/mnt/", "/media/", "/srv/")
LOW_SPACE_BYTES = GB


def check_folders(settings: Settings, is_service: bool) -> Iterator[Finding]:
    for topic, folder in ("storage", settings.storage.dir), ("socket", settings.socket.path.parent):
        if is_service and not f"{folder}/".startswith(SERVICE_FOLDERS + SANDBOX_OPENINGS):
            cure = f"unless `sudo systemctl edit stirwatch` has added ReadWritePaths={folder}"
            yield Finding("warning", topic, f"the service may not write to {folder}, {cure}")
        existing = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
        made_by_systemd = is_service and str(folder).startswith(SERVICE_FOLDERS)
        if (existing == folder or not made_by_systemd) and (cause := _try_writing(existing)):
            owner = "stirwatch" if is_service else "$USER"
            cure = f"check that its disk is mounted, then run `sudo install -d -o {owner} {folder}`"
            yield Finding("problem", topic, f"{existing} can't be written ({cause}): {cure}")
        elif topic == "storage":
            yield _space(folder, shutil.disk_usage(existing).free)


def _try_writing(folder: Path) -> str | None:
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"?")
            os.fsync(file.fileno())
    except OSError as error:
        return error.strerror
    return None


def _space(folder: Path, free_bytes: int) -> Finding:
    text = f"{folder} has {format_size(free_bytes)} free"
    if free_bytes < LOW_SPACE_BYTES:
        return Finding("warning", "storage", f"{text}, so few clips are kept: free some space")
    return Finding("ok", "storage", text)
