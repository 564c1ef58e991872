"""Options that several commands share."""

import argparse
import os
from pathlib import Path

from stirwatch.settings.loader import load_settings
from stirwatch.settings.root import Settings
from stirwatch.settings.units import parse_duration

INSTALLED_CONFIG = Path("/etc/stirwatch/stirwatch.yaml")


def add_config(parser: argparse.ArgumentParser, default: Path | None = INSTALLED_CONFIG) -> None:
    """`--config`, which falls back on `default` if that file exists."""
    parser.add_argument(
        "-c",
        "--config",
        type=Path,
        metavar="FILE",
        default=default if default and os.access(default, os.F_OK) else None,
        help="the configuration file" + (f" (default: {default}, if it exists)" if default else ""),
    )


def settings_from(args: argparse.Namespace) -> Settings:
    return load_settings(args.config) if args.config else Settings()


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
