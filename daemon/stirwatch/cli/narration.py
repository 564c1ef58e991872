"""What a daemon in a terminal prints."""

import asyncio

from stirwatch.cli.record_lines import describe
from stirwatch.hub import Hub
from stirwatch.records.base import Record


def narrate(hub: Hub) -> None:
    """Prints on the loop, so that a paused terminal doesn't hold up detection."""
    loop = asyncio.get_running_loop()

    def show(record: Record) -> None:
        try:
            print(describe(record), flush=True)
        except OSError:  # the pipe or the terminal has gone
            hub.lifetime.stop()

    print(f"Socket: {hub.settings.socket.path}")
    print(f"Web page: {hub.web_url or 'off'}", flush=True)
    hub.bus.subscribe(lambda record: loop.call_soon_threadsafe(show, record))
