"""Options that several commands share."""

import argparse
import os
from pathlib import Path

from stirwatch.settings.loader import load_settings
from stirwatch.settings.root import Settings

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
