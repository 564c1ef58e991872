import argparse
import asyncio
import logging
import sys

from stirwatch.cli.narration import log_records, log_with_dates, narrate
from stirwatch.cli.options import add_config, settings_from

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    # Imported only now, so that a bad configuration is refused at once.
    from stirwatch.app import App, logs_to_journal

    logs_to_file = not logs_to_journal() and not (sys.stdout.isatty() and sys.stderr.isatty())
    if logs_to_file:
        log_with_dates()
    elif logs_to_journal():
        from stirwatch.outputs.systemd import take_over_logging

        take_over_logging()
    log.info(
        "starting the camera %r, from a %s source, with %s",
        settings.camera,
        settings.source.type,
        args.config or "the default settings",
    )
    app = App(settings, args.config)

    def on_started() -> None:
        socket_path, web_url = settings.socket.path, app.status().web_url
        log.info("storage: %s; socket: %s", settings.storage.dir, socket_path)
        log.info("web page: %s", web_url or "off")
        if sys.stdout.isatty():
            narrate(app.bus, app.lifetime, socket_path, web_url)

    async def serve() -> int:
        if logs_to_file:
            log_records(app.bus)  # from the start, which is when a crash is made good
        return await app.run(on_started)

    if not (status := asyncio.run(serve())):
        log.info("stopped")
    return status
