"""Wording for failures that the Pi camera and USB cameras share."""

import contextlib
import os
import pwd
from collections.abc import Iterable
from pathlib import Path

from stirwatch.model.errors import SourceError


def no_permission(device: Path | str) -> SourceError:
    try:
        user = pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        user = str(os.geteuid())
    return SourceError(
        f"no permission to open {device}: run `sudo usermod -aG video {user}`, "
        "then log in again or restart the service"
    )


def busy(camera: str, devices: Iterable[Path]) -> SourceError:
    holders = _holders({str(device.resolve()) for device in devices})
    return SourceError(
        f"{camera} is busy: stop {' and '.join(holders) or 'the other program that is using it'} "
        "(if it is the service: sudo systemctl stop stirwatch)"
    )


def _holders(devices: set[str]) -> list[str]:
    """The other processes, of those we may look into, that have one of the devices open."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if process.name != str(os.getpid()) and any(
                str(link.readlink()) in devices for link in (process / "fd").iterdir()
            ):
                found.append(f"{(process / 'comm').read_text().strip()} (pid {process.name})")
    return found
