"""`/api/settings`, and the form that describes it."""

from collections.abc import Callable
from typing import Any

from aiohttp import web

from stirwatch.outputs.web.replies import json_reply, read_json
from stirwatch.outputs.web.settings_file import SettingsFile
from stirwatch.settings.editable import editable_form, editable_values
from stirwatch.settings.root import Settings
from stirwatch.settings.saving import NotSaved

_STATUSES = {"invalid": 400, "forbidden": 403, "conflict": 409, "failed": 503}


class SettingsApi:
    def __init__(self, settings: Callable[[], Settings], file: SettingsFile) -> None:
        self._settings, self._file = settings, file

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/settings", self._get),
            web.patch("/api/settings", self._patch),
            web.get("/api/settings/form", self._form),
        ]

    async def _get(self, _request: web.Request) -> web.Response:
        if not self._file.exists:
            return json_reply(editable_values(self._settings()))
        try:
            settings, revision = await self._file.read()
        except NotSaved as error:
            return _refusal(error)
        reply = json_reply(editable_values(settings))
        reply.etag = revision
        return reply

    async def _patch(self, request: web.Request) -> web.Response:
        changes = await read_json(request, dict[str, Any])
        # A proxy that compresses marks the tag as weak.
        revision = request.headers.get("If-Match", "").removeprefix("W/").strip('"*')
        try:
            await self._file.change(changes, revision or None)
        except NotSaved as error:
            return _refusal(error)
        return await self._get(request)

    async def _form(self, _request: web.Request) -> web.Response:
        can_save = self._file.exists and self._settings().web.edit_settings
        return json_reply({"sections": editable_form(), "can_save": can_save})


def _refusal(error: NotSaved) -> web.Response:
    return json_reply({"error": str(error)}, _STATUSES[error.cause])
