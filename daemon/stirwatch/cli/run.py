import argparse
import asyncio
import sys

from stirwatch.cli.narration import narrate
from stirwatch.cli.options import add_config, settings_from
from stirwatch.hub import Hub


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    hub = Hub(settings_from(args))
    # Imported only now, so that a bad configuration is refused at once.
    from stirwatch.wiring.daemon import run_daemon
    from stirwatch.wiring.systemd import use_journal

    def on_started() -> None:
        if sys.stdout.isatty():
            narrate(hub)

    use_journal()
    return asyncio.run(run_daemon(hub, args.config, on_started=on_started))
