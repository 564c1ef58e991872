import argparse
import logging
import os
import pwd
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import segcore
from stirwatch.cli.doctor.board import check_clock, check_power, check_software
from stirwatch.cli.doctor.camera import check_camera
from stirwatch.cli.doctor.finding import Finding
from stirwatch.cli.doctor.folders import check_folders
from stirwatch.cli.options import INSTALLED_CONFIG, add_config, settings_from
from stirwatch.model.errors import ConfigError

SERVICE_USER = "stirwatch"
SERVICE_CACHE = "/var/cache/stirwatch"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    logging.getLogger("stirwatch.model").setLevel(logging.CRITICAL)  # findings say the same
    levels = set()
    for finding in chain(check_software(), check_power(), check_clock(), _check_setup(args)):
        print(f"{finding.level:<8} {finding.topic:<9} {finding.text}", flush=True)
        levels.add(finding.level)
    return int("problem" in levels)


def _check_setup(args: argparse.Namespace) -> Iterator[Finding]:
    yield Finding("ok", "vectors", segcore.vector_instructions())
    is_service = _become_service_user(args.config)
    try:
        settings = settings_from(args)
    except ConfigError as error:
        yield Finding("problem", "settings", str(error))
    else:
        checked_as = f", checked as the user {SERVICE_USER}" if is_service else ""
        yield Finding("ok", "settings", f"{args.config or 'the defaults'}{checked_as}")
        yield from check_folders(settings, is_service)
        yield from check_camera(settings)


def _become_service_user(config: Path | None) -> bool:
    """Root may open anything, so only the service's own user can find what it is denied."""
    if os.geteuid() != 0 or not config or config.absolute().parent != INSTALLED_CONFIG.parent:
        return False
    try:
        user = pwd.getpwnam(SERVICE_USER)
    except KeyError:
        return False
    os.initgroups(SERVICE_USER, user.pw_gid)
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
    os.environ |= {
        "HOME": user.pw_dir,
        "CACHE_DIRECTORY": SERVICE_CACHE,
        "RUNTIME_DIRECTORY": "/run/stirwatch",
    }
    return True
