"""What a daemon tells of itself: printed in a terminal, and logged elsewhere."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from stirwatch.cli.record_lines import describe, details
from stirwatch.model.bus import Bus
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.records import Health, Record

log = logging.getLogger(__name__)


def narrate(bus: Bus, lifetime: Lifetime, socket_path: Path, web_url: str | None) -> None:
    def show(record: Record) -> None:
        try:
            print(describe(record), flush=True)
        except OSError:  # the pipe or the terminal has gone
            lifetime.stop()

    print(f"Socket: {socket_path}")
    print(f"Web page: {web_url or 'off'}", flush=True)
    _hear_on_loop(bus, show)


def log_with_dates() -> None:
    """For a file or a container's log, which has no dates or levels of its own."""
    logging.basicConfig(
        format="%(asctime)s %(levelname)-7s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", force=True
    )
    logging.getLogger("stirwatch").setLevel(logging.INFO)


def log_records(bus: Bus) -> None:
    def note(record: Record) -> None:
        if not isinstance(record, Health):  # logged where it is reported
            log.info("%s: %s", record.type, details(record))

    _hear_on_loop(bus, note)


def _hear_on_loop(bus: Bus, listener: Callable[[Record], None]) -> None:
    """So that a paused terminal or a slow disk doesn't hold up detection."""
    loop = asyncio.get_running_loop()
    bus.subscribe(lambda record: loop.call_soon_threadsafe(listener, record))
