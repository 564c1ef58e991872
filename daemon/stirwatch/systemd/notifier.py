"""Tells systemd that the daemon is ready, what it is doing, and that it is still alive."""

import asyncio
import os
import time

from systemd import daemon

from stirwatch.hub import Hub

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
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._ready = self._stopping = False
        self._status = ""
        self._advanced_at_s = hub.progress.advanced_at_s

    async def run(self) -> None:
        watchdog_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
        poll_s = min(POLL_S, watchdog_s / 4 or POLL_S)
        while True:
            self._report()
            starting = not self._ready and self._hub.progress.state == "starting"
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
        progress, lines = self._hub.progress, []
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
        hub, progress = self._hub, self._hub.progress
        parts = [DOING[progress.state] + ("" if hub.arming.armed else " (disarmed)")]
        if (stream := progress.stream) and progress.state != "no_camera":
            parts.append(f"{stream.width}x{stream.height} at {progress.fps or stream.fps:.0f} fps")
        parts.append(f"events: {hub.stats.totals()[0].get('events', 0)}")
        parts += [f"{name}: {detail}" for name, detail in hub.problems.standing().items()]
        # A line break would start another assignment.
        return " ".join("; ".join(parts).split())
