"""The status, and the arm switch."""

import time
from collections.abc import Callable, Mapping
from importlib.metadata import version

import msgspec
from aiohttp import web

from stirwatch.model.arming import Arming
from stirwatch.model.clock import rfc3339
from stirwatch.model.status import Status
from stirwatch.outputs.web.replies import json_reply, read_json
from stirwatch.settings.detection import AreaSettings
from stirwatch.settings.root import Settings


class _Arm(msgspec.Struct, forbid_unknown_fields=True):
    armed: bool


class Api:
    def __init__(
        self, settings: Callable[[], Settings], arming: Arming, status: Callable[[], Status]
    ) -> None:
        self._settings, self._arming, self._read_status = settings, arming, status
        self._version = version("stirwatch")

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/status", self._status), web.post("/api/arm", self._arm)]

    async def _status(self, _request: web.Request) -> web.Response:
        settings = self._settings()
        extras = {
            "time": rfc3339(time.time()),
            "areas": {
                "zones": _listed(settings.detection.zones),
                "ignore": _listed(settings.detection.ignore),
                "privacy": _listed(settings.privacy),
            },
            "has_password": settings.web.password_hash is not None,
            "version": self._version,
        }
        return json_reply(msgspec.structs.asdict(self._read_status()) | extras)

    async def _arm(self, request: web.Request) -> web.Response:
        self._arming.set((await read_json(request, _Arm)).armed, "web")
        return await self._status(request)


def _listed(areas: Mapping[str, AreaSettings]) -> list[dict[str, object]]:
    return [{"name": name, "points": area.points} for name, area in areas.items()]
