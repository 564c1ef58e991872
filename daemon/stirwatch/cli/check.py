import argparse

from stirwatch.cli.options import INSTALLED_CONFIG, add_config
from stirwatch.settings.loader import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    path = args.config or INSTALLED_CONFIG
    load_settings(path)
    print(f"{path}: ok")
    return 0
