"""Tells systemd that the daemon is ready, what it is doing, and that it is still alive.

Log lines and records go to its journal, with fields to filter on.
"""

import asyncio
import logging
import os
import time
from collections.abc import Callable

from systemd import daemon, journal

from stirwatch.model.records import Health, Record
from stirwatch.model.status import Progress, Status

log = logging.getLogger(__name__)

POLL_STARTING_S = 0.05
POLL_S = 2.0
WAIT_FOR_CAMERA_US = 60_000_000
DOING = {
    "starting": "Starting",
    "learning": "Learning the scene",
    "watching": "Watching",
    "motion": "Motion",
    "no_camera": "Waiting for the camera",
}


class Notifier:
    def __init__(self, progress: Progress, status: Callable[[], Status]) -> None:
        self._progress, self._read_status = progress, status
        self._ready = self._stopping = False
        self._status = ""
        self._advanced_at_s = progress.advanced_at_s

    async def run(self) -> None:
        watchdog_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
        poll_s = min(POLL_S, watchdog_s / 4 or POLL_S)
        while True:
            self._report()
            starting = not self._ready and self._progress.state == "starting"
            await asyncio.sleep(POLL_STARTING_S if starting else poll_s)

    def reloading(self) -> None:
        if self._ready:
            daemon.notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def reloaded(self) -> None:
        if self._ready:
            daemon.notify("READY=1")

    def stopping(self) -> None:
        if not self._stopping:
            self._ready, self._stopping = False, True
            daemon.notify("STOPPING=1")

    def _report(self) -> None:
        if self._stopping:
            return
        progress, lines = self._progress, []
        if not self._ready and progress.state not in ("starting", "no_camera"):
            self._ready = True
            lines.append("READY=1")
        # Waiting for a lost camera is progress too: a restart wouldn't bring it back.
        if progress.advanced_at_s != self._advanced_at_s:
            self._advanced_at_s = progress.advanced_at_s
            waiting = f"EXTEND_TIMEOUT_USEC={WAIT_FOR_CAMERA_US}"
            lines.append("WATCHDOG=1" if self._ready else waiting)
        if (status := self._status_line()) != self._status:
            self._status = status
            lines.append(f"STATUS={status}")
        if lines:
            daemon.notify("\n".join(lines))

    def _status_line(self) -> str:
        status = self._read_status()
        parts = [DOING[status.state] + ("" if status.armed else " (disarmed)")]
        if status.size and status.state != "no_camera":
            rate = f" at {status.fps:.0f} fps" if status.fps else ""
            parts.append(f"{status.size[0]}x{status.size[1]}{rate}")
        parts.append(f"events: {status.counts.get('events', 0)}")
        parts += [f"{name}: {detail}" for name, detail in status.problems.items()]
        # A line break would start another assignment.
        return " ".join("; ".join(parts).split())


def take_over_logging() -> None:
    handler = journal.JournalHandler(SYSLOG_IDENTIFIER="stirwatch")
    logging.basicConfig(format="%(message)s", handlers=[handler], force=True)
    logging.getLogger("stirwatch").setLevel(logging.INFO)


def log_record(record: Record) -> None:
    if isinstance(record, Health):
        return  # logged where it is reported
    kind = record.type
    fields = {"TYPE": kind, "SEQ": record.seq, "CAMERA": record.camera}
    for name in "event", "path", "armed":
        if (value := getattr(record, name, None)) is not None:
            fields[name.upper()] = value
    about = "".join(f", {name.lower()} {value}" for name, value in list(fields.items())[3:])
    log.info("%s%s", kind, about, extra={f"STIRWATCH_{name}": fields[name] for name in fields})
