"""What is stored: days, timelines, events and activity, and keeping or deleting them."""

import time
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from aiohttp import web
from msgspec.structs import asdict, replace

from stirwatch.model.archive import Archive, NotStoredError, StoredActivity, Timeline
from stirwatch.model.observation import Reason
from stirwatch.model.records import Kind
from stirwatch.outputs.web.replies import from_storage, json_reply, read_json, read_query

_Day = Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d-\d\d$")]
_ID = r"{id:[0-9]{1,18}}"
_OFFSET_STEP_S = 900  # clocks are changed on a quarter of an hour


class _Filters(msgspec.Struct, forbid_unknown_fields=True):
    zone: str | None = None
    kind: Kind | None = msgspec.field(default=None, name="object")
    kept: bool = False


class _EventQuery(_Filters):
    day: _Day | None = None
    before: Annotated[int, msgspec.Meta(ge=0, lt=2**63 - 1)] | None = None
    limit: Annotated[int, msgspec.Meta(ge=1, le=500)] = 60


class _DayQuery(msgspec.Struct, forbid_unknown_fields=True):
    day: _Day


class _Keep(msgspec.Struct, forbid_unknown_fields=True):
    kept: bool


class Review:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def routes(self) -> list[web.RouteDef]:
        either = "/api/{kind:events|activity}/" + _ID
        return [
            web.get("/api/days", self._days),
            web.get("/api/timeline", self._timeline),
            web.get("/api/events", self._events),
            web.get(f"/api/events/{_ID}", self._event),
            web.get(f"/api/activity/{_ID}", self._activity),
            web.patch(either, self._keep),
            web.delete(either, self._delete),
        ]

    async def _answer(self, work: Callable[[Archive], object]) -> web.Response:
        return await from_storage(lambda archive: json_reply(work(archive) or {}), self._archive)

    async def _days(self, _request: web.Request) -> web.Response:
        return await self._answer(
            lambda archive: {"days": [{"day": day, "events": n} for day, n in archive.days()]}
        )

    async def _timeline(self, request: web.Request) -> web.Response:
        day = read_query(request.query, _DayQuery).day
        try:
            return await self._answer(lambda archive: _with_clock(archive.timeline(day)))
        except ValueError:
            raise web.HTTPBadRequest(text=f"There is no such day as {day}.") from None

    async def _events(self, request: web.Request) -> web.Response:
        query = read_query(request.query, _EventQuery)

        def page(archive: Archive) -> object:
            events = archive.events(**asdict(replace(query, limit=query.limit + 1)))
            return {"events": events[: query.limit], "more": len(events) > query.limit}

        return await self._answer(page)

    async def _event(self, request: web.Request) -> web.Response:
        number, filters = int(request.match_info["id"]), read_query(request.query, _Filters)

        def described(archive: Archive) -> web.Response:
            around = asdict(archive.neighbours(number, **asdict(filters)))
            if event := archive.event(number):
                return json_reply(asdict(event) | around)
            return json_reply({"error": "This event is not stored."} | around, 404)

        return await from_storage(described, self._archive)

    async def _activity(self, request: web.Request) -> web.Response:
        def described(archive: Archive) -> object:
            if activity := archive.activity(int(request.match_info["id"])):
                return _explained(activity)
            raise NotStoredError

        return await self._answer(described)

    async def _keep(self, request: web.Request) -> web.Response:
        number, kept = int(request.match_info["id"]), (await read_json(request, _Keep)).kept
        return await self._answer(lambda archive: archive.keep(number, kept, "web"))

    async def _delete(self, request: web.Request) -> web.Response:
        number = int(request.match_info["id"])
        return await self._answer(lambda archive: archive.delete(number, "web"))


def _explained(activity: StoredActivity) -> dict[str, Any]:
    texts = {reason.value: reason.text for reason in Reason}
    return asdict(activity) | {"explanation": texts.get(activity.reason, activity.reason)}


def _with_clock(timeline: Timeline) -> dict[str, Any]:
    """A browser may be anywhere, so it is told how the camera's clock ran on that day."""
    offsets: list[tuple[int, int]] = []
    for unix_s in range(int(timeline.from_unix_s), int(timeline.until_unix_s), _OFFSET_STEP_S):
        offset_s = time.localtime(unix_s).tm_gmtoff
        if not offsets or offsets[-1][1] != offset_s:
            offsets.append((unix_s, offset_s))
    activity = [_explained(each) for each in timeline.activity]
    return asdict(timeline) | {"activity": activity, "utc_offsets": offsets}
