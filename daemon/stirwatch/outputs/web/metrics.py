"""Prometheus metrics, made from the status at each scrape."""

import asyncio
from collections.abc import Callable

from aiohttp import web

from stirwatch.model.status import Status

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


class Metrics:
    def __init__(self, status: Callable[[], Status]) -> None:
        self._status = status

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/metrics", self._scrape)]

    async def _scrape(self, _request: web.Request) -> web.Response:
        body = await asyncio.to_thread(_exposition, self._status())
        return web.Response(body=body, headers={"Content-Type": _TEXT_FORMAT})


def _exposition(status: Status) -> bytes:
    # Imported here: most people who open the page never scrape it.
    from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
    from prometheus_client.core import Metric

    families = []

    def add(name: str, text: str, value: float | dict[str, float], label: str = "") -> None:
        name = f"stirwatch_{name}"
        kind = "counter" if name.endswith("_total") else "gauge"
        families.append(family := Metric(name.removesuffix("_total"), text, kind))
        for key, number in value.items() if isinstance(value, dict) else [("", value)]:
            family.add_sample(
                name, {"camera": status.camera} | ({label: key} if label else {}), number
            )

    count = status.counts.get
    add("frames_total", "Frames from the camera.", count("frames", 0))
    add("frames_analysed_total", "Frames analysed.", count("frames_analysed", 0))
    add("events_total", "Events started.", count("events", 0))
    add("stage_seconds_total", "Time spent, by stage.", status.stages_s, "stage")
    add("drops_total", "Things given up, by kind.", {"camera_frames": 0, **status.drops}, "what")
    add("camera_fps", "Frames a second from the camera.", status.fps)
    add("analysis_fps", "Frames analysed a second.", status.analysis_fps)
    add("armed", "1 while armed.", status.armed)
    add("motion", "1 during an event.", status.event is not None)
    add("healthy", "1 while no health problem stands.", not status.problems)
    add("problem", "1 for each health problem.", dict.fromkeys(status.problems, 1.0), "problem")
    if storage := status.storage:
        add("storage_events", "Events stored.", storage.events)
        add("storage_used_bytes", "Space that they take.", storage.used_bytes)
        add("storage_max_bytes", "Space that they may take.", storage.max_bytes)
        add("storage_free_bytes", "Free space on the disk.", storage.free_bytes)
    if backup := status.backup:
        add("backup_backlog_files", "Files that wait to be copied.", backup.files)
        add("backup_backlog_age_seconds", "How long the oldest has waited.", backup.age_s)

    class Totals:
        def collect(self) -> list[Metric]:
            return families

    registry = CollectorRegistry()
    registry.register(Totals())
    ProcessCollector(registry=registry)
    return generate_latest(registry)
