import argparse
import asyncio
import sys

from stirwatch.cli.narration import narrate
from stirwatch.cli.options import add_config, settings_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    # Imported only now, so that a bad configuration is refused at once.
    from stirwatch.app import App, logs_to_journal

    if logs_to_journal():
        from stirwatch.outputs.systemd import take_over_logging

        take_over_logging()
    app = App(settings, args.config)

    def on_started() -> None:
        if sys.stdout.isatty():
            narrate(app.bus, app.lifetime, settings.socket.path, app.status().web_url)

    return asyncio.run(app.run(on_started))
