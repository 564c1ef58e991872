"""Options that several commands share."""

import argparse
import os
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from stirwatch.model.errors import ConfigError
from stirwatch.settings.loader import load_settings
from stirwatch.settings.root import Settings
from stirwatch.settings.units import parse_duration

INSTALLED_CONFIG = Path("/etc/stirwatch/stirwatch.yaml")


def add_config(parser: argparse.ArgumentParser, default: Path | None = INSTALLED_CONFIG) -> None:
    """`--config`, which falls back on `default` if that file exists, or else `--camera`."""
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "-c",
        "--config",
        type=Path,
        metavar="FILE",
        default=default if default and os.access(default, os.F_OK) else None,
        help="the configuration file" + (f" (default: {default}, if it exists)" if default else ""),
    )
    either.add_argument(
        "--camera",
        dest="config",
        type=_installed_config,
        metavar="NAME",
        default=argparse.SUPPRESS,
        help=f"one of the cameras in {INSTALLED_CONFIG.parent}, instead of --config",
    )


def _installed_config(name: str) -> Path:
    """By the installer's name for it, which is its file's, or else by its `camera`."""
    files = {path.stem: path for path in sorted(INSTALLED_CONFIG.parent.glob("*.yaml"))}
    if name in files:
        return files[name]
    named = []
    for path in files.values():
        with suppress(ConfigError):
            named += [path] * (load_settings(path).camera == name)
    if len(named) == 1:
        return named[0]
    known = ", ".join(files) or "none"
    hint = "" if all(os.access(path, os.R_OK) for path in files.values()) else ", or use sudo"
    raise argparse.ArgumentTypeError(
        f"{'several cameras are' if named else 'no camera is'} called {name!r}; "
        f"name one of those in {INSTALLED_CONFIG.parent} ({known}){hint}"
    )


def settings_from(args: argparse.Namespace) -> Settings:
    return load_settings(args.config) if args.config else Settings()


def settings_for_footage(args: argparse.Namespace) -> Settings:
    """A camera's clips are already upright, so only a file source's flips and turn apply."""
    settings = settings_from(args)
    if settings.source.type == "file":
        return settings
    return replace(settings, source=replace(settings.source, rotate=0, hflip=False, vflip=False))


def add_socket(parser: argparse.ArgumentParser) -> None:
    """The two ways to name a running daemon."""
    add_config(parser)
    parser.add_argument("--socket", type=Path, help="the daemon's socket, instead of --config")


def socket_from(args: argparse.Namespace) -> Path:
    path: Path = args.socket or settings_from(args).socket.path
    return path


def seconds(text: str) -> float:
    """An argument type: a duration as in the configuration, or a number of seconds."""
    try:
        return parse_duration(text, bare_is_seconds=True)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
