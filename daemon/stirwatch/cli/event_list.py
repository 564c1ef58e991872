"""The stored events as a table or as JSON, with activity and blind spans among them."""

import argparse
import math
import sys
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from stirwatch.model.archive import BlindSpan, StoredActivity, StoredEvent, VideoPart
from stirwatch.storage.browsing import Browser, midnights

_USUAL_LIMIT = 20
_CAUSES = {
    "camera_lost": "no pictures from the camera",
    "camera_frozen": "the picture was frozen",
    "camera_covered": "the camera was covered",
    "disarmed": "disarmed",
    "stopped": "Stirwatch was stopped",
    "crash": "Stirwatch had crashed, or been killed",
    "power_cut": "the power was cut, or the board was reset",
}


class _Row(NamedTuple):
    event: str
    start: str
    length: str
    zones: str
    objects: str
    clip: str


def print_events(root: Path, args: argparse.Namespace) -> None:
    listed = _select(Browser(root), args)
    if args.json:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(listed))
        return
    if all(isinstance(each, BlindSpan) for each in listed):
        print("No events.", file=sys.stderr)
    rows = [_Row(*map(str.upper, _Row._fields)), *(_row(root, each) for each in listed)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    has_objects = any(row.objects != "-" for row in rows[1:])
    for row in rows if listed else ():
        cells = [row.event.rjust(widths[0]), row.start.ljust(19), row.length.rjust(widths[2])]
        cells += [row.zones.ljust(widths[3]), *[row.objects.ljust(widths[4])] * has_objects]
        print(*cells, row.clip, sep="  ")


def _select(
    browser: Browser, args: argparse.Namespace
) -> list[StoredEvent | StoredActivity | BlindSpan]:
    """Oldest first."""
    limit = _USUAL_LIMIT if args.limit is None else args.limit or sys.maxsize
    day = args.day.isoformat() if args.day else None
    wanted = {"day": day, "zone": args.zone, "kept": args.kept, "since_unix_s": args.since}
    found: list[StoredEvent | StoredActivity] = [
        *browser.events(kind=args.object, limit=limit, **wanted),
        *(browser.activities(limit=limit, **wanted) if args.activity and not args.object else ()),
    ]
    found = sorted(found, key=_id)[-limit:]
    if not args.blind and (args.json or args.zone or args.object or args.kept):
        return list(found)
    from_s, until_s = midnights(args.day) if args.day else (-math.inf, math.inf)
    from_s = max(from_s, args.since or from_s)
    if len(found) == limit:
        from_s = max(from_s, found[0].start_unix_s)
    spans = browser.blind_spans(from_s, until_s)[-limit:]
    listed: list[StoredEvent | StoredActivity | BlindSpan] = []
    for each in found:  # in the order of their ids, whatever the clock did
        while spans and (spans[0].from_unix_s or spans[0].until_unix_s or 0) < each.start_unix_s:
            listed.append(spans.pop(0))
        listed.append(each)
    return [*listed, *spans]


def _id(stored: StoredEvent | StoredActivity) -> int:
    return stored.event if isinstance(stored, StoredEvent) else stored.activity


def _row(root: Path, stored: StoredEvent | StoredActivity | BlindSpan) -> _Row:
    if isinstance(stored, BlindSpan):
        return _blind_row(stored)
    if isinstance(stored, StoredEvent):
        objects, note = stored.objects, "interrupted" * stored.interrupted
    else:
        objects, note = (), f"activity: {stored.reason}"
    notes = "".join(f" ({each})" for each in (note, "kept" * stored.kept) if each)
    return _Row(
        str(_id(stored)),
        stored.time[:19].replace("T", " "),
        "open" if stored.duration_s is None else f"{stored.duration_s:.1f} s",
        ", ".join(stored.zones) or "-",
        ", ".join(objects) or "-",
        _clip(root, stored.parts) + notes,
    )


def _clip(root: Path, parts: tuple[VideoPart, ...]) -> str:
    left = [part for part in parts if not part.removed]
    if not left:
        return "deleted" if parts else "-"
    more = f" and {len(left) - 1} more" if len(left) > 1 else ""
    gone = f" ({len(parts) - len(left)} deleted)" if len(left) < len(parts) else ""
    return f"{root / left[0].path}{more}{gone}"


def _blind_row(span: BlindSpan) -> _Row:
    start_s, end_s = span.from_unix_s, span.until_unix_s
    text = _CAUSES.get(span.cause, span.cause)
    text += f", until {_local(end_s)}" if end_s else ", and not yet over"
    length = "open" if end_s is None else "?"
    if start_s is not None and end_s is not None:
        length = ("" if span.start_is_known else "<") + _length(end_s - start_s)
    if not span.start_is_known:
        text += "; its start is unknown" + (", but was after the time shown" if start_s else "")
    return _Row("blind", _local(start_s) if start_s else "unknown", length, "-", "-", text)


def _local(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s).isoformat(" ", "seconds")


def _length(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
