from stirwatch.records.base import Record


class Health(Record, frozen=True, kw_only=True, tag="health"):
    """A problem has begun (`ok` false) or is over."""

    problem: str
    ok: bool
    detail: str = ""


class Armed(Record, frozen=True, kw_only=True, tag="armed"):
    armed: bool
    by: str  # socket, web, mqtt or schedule
