"""What a daemon in a terminal prints."""

import asyncio
from pathlib import Path

from stirwatch.cli.record_lines import describe
from stirwatch.model.bus import Bus
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.records import Record


def narrate(bus: Bus, lifetime: Lifetime, socket_path: Path, web_url: str | None) -> None:
    """Prints on the loop, so that a paused terminal doesn't hold up detection."""
    loop = asyncio.get_running_loop()

    def show(record: Record) -> None:
        try:
            print(describe(record), flush=True)
        except OSError:  # the pipe or the terminal has gone
            lifetime.stop()

    print(f"Socket: {socket_path}")
    print(f"Web page: {web_url or 'off'}", flush=True)
    bus.subscribe(lambda record: loop.call_soon_threadsafe(show, record))
