import argparse
from pathlib import Path

from stirwatch.cli.options import INSTALLED_CONFIG, add_config
from stirwatch.model.errors import ConfigError
from stirwatch.settings.loader import load_settings
from stirwatch.settings.root import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    path = args.config or INSTALLED_CONFIG
    _check_model(load_settings(path), path)
    print(f"{path}: ok")
    return 0


def _check_model(settings: Settings, path: Path) -> None:
    """The daemon only reports this: a missing model must not keep the camera from starting."""
    keys = [f"hooks.{name}.objects" for name, hook in settings.hooks.items() if hook.objects]
    if settings.objects.enabled and settings.objects.model:
        keys.insert(0, "objects.model")
    if keys and (fault := settings.objects.fault()):
        raise ConfigError(f"{path}: {keys[0]}: this needs the object model, but {fault}")
