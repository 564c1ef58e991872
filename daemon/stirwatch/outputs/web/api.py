"""The JSON API, apart from logging in and the live feed."""

import asyncio
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, TypeVar

import msgspec
from aiohttp import web

from stirwatch.model.archive import Archive
from stirwatch.model.arming import Arming
from stirwatch.model.status import Status
from stirwatch.outputs.disk_reads import on_disk
from stirwatch.outputs.web.areas import Areas, areas_of, areas_yaml
from stirwatch.outputs.web.replies import json_reply, read_json, read_query
from stirwatch.settings.root import Settings

_Found = TypeVar("_Found")


class _Arm(msgspec.Struct, forbid_unknown_fields=True):
    armed: bool


class _EventQuery(msgspec.Struct, forbid_unknown_fields=True):
    day: Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d-\d\d$")] | None = None
    zone: str | None = None
    before: Annotated[int, msgspec.Meta(ge=0, lt=2**63 - 1)] | None = None
    limit: Annotated[int, msgspec.Meta(ge=1, le=500)] = 60


class Api:
    def __init__(
        self,
        settings: Callable[[], Settings],
        archive: Archive,
        arming: Arming,
        status: Callable[[], Status],
    ) -> None:
        self._settings, self._archive = settings, archive
        self._arming, self._read_status = arming, status
        self._version = version("stirwatch")

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/status", self._status),
            web.post("/api/arm", self._arm),
            web.get("/api/days", self._days),
            web.get("/api/events", self._events),
            web.post("/api/areas/yaml", self._areas_yaml),
        ]

    async def _read(self, read: Callable[[Archive], _Found]) -> _Found:
        try:
            return await on_disk(read, self._archive)
        except OSError as error:
            raise web.HTTPServiceUnavailable(text=f"Storage is failing: {error}") from None

    async def _status(self, _request: web.Request) -> web.Response:
        settings = self._settings()
        extras = {
            "areas": areas_of(settings),
            "has_password": settings.web.password_hash is not None,
            "version": self._version,
        }
        return json_reply(msgspec.structs.asdict(self._read_status()) | extras)

    async def _arm(self, request: web.Request) -> web.Response:
        self._arming.set((await read_json(request, _Arm)).armed, "web")
        return await self._status(request)

    async def _days(self, _request: web.Request) -> web.Response:
        days = await self._read(lambda archive: archive.days())
        return json_reply({"days": [{"day": day, "events": count} for day, count in days]})

    async def _events(self, request: web.Request) -> web.Response:
        query = read_query(request.query, _EventQuery)
        events = await self._read(
            lambda archive: archive.events(
                day=query.day, zone=query.zone, before=query.before, limit=query.limit + 1
            )
        )
        return json_reply({"events": events[: query.limit], "more": len(events) > query.limit})

    async def _areas_yaml(self, request: web.Request) -> web.Response:
        areas = await read_json(request, Areas)
        try:
            text = await asyncio.to_thread(areas_yaml, areas, self._settings())
        except ValueError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return json_reply({"yaml": text})
