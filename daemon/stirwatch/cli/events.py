"""Reads the storage folder directly, so it works whether or not the daemon is running."""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import msgspec

from stirwatch.cli.options import add_config, settings_from
from stirwatch.cli.record_lines import describe
from stirwatch.model.archive import StoredEvent
from stirwatch.model.errors import StirwatchError
from stirwatch.model.records import (
    Armed,
    Clip,
    ClipFailed,
    Health,
    MotionEnd,
    MotionStart,
    MotionUpdate,
    Snapshot,
)
from stirwatch.storage.browsing import Browser, midnights
from stirwatch.storage.layout import EVENTS
from stirwatch.storage.log_files import last_seq, read_lines

_POLL_S = 0.25
_Known = MotionStart | MotionUpdate | MotionEnd | Snapshot | Clip | ClipFailed | Health | Armed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add = parser.add_argument
    add("--dir", type=Path, help="the storage folder (default: the configuration's)")
    add("--zone", help="only events that touched this zone")
    add("--json", action="store_true", help="one JSON object a line")
    add = parser.add_argument_group("listing events").add_argument
    add("--day", type=_day, help="only this day: YYYY-MM-DD, today or yesterday")
    add("--since", type=_day, metavar="DAY", help="only this day and later ones")
    add("-n", "--limit", type=_count, default=20, help="the last so many; 0 for all (default: 20)")
    add = parser.add_argument_group("reading records instead").add_argument
    add("-f", "--follow", action="store_true", help="print records as they are logged")
    add("--from-seq", type=_count, metavar="SEQ", help="print the logged records from this one on")
    add("--type", action="append", help="only records of this type; may be repeated")


def run(args: argparse.Namespace) -> int:
    reads_records = args.follow or args.from_seq is not None or args.type
    if reads_records and (args.day or args.since):
        raise StirwatchError("--day and --since select events; for records, use --from-seq")
    root = args.dir or settings_from(args).storage.dir
    try:
        if not (root / EVENTS).is_dir():
            raise StirwatchError(f"nothing is stored in {root}: give --config or --dir")
        if reads_records:
            _print_records(root / EVENTS, args)
        else:
            _print_events(root, args)
    except BrokenPipeError:
        raise
    except OSError as error:
        cure = "join the group that owns it, or use sudo"
        if not isinstance(error, PermissionError):
            cure = "starting the daemon repairs its catalogue"
        raise StirwatchError(f"can't read {root}: {error.strerror}; {cure}") from error
    return 0


def _print_events(root: Path, args: argparse.Namespace) -> None:
    events = Browser(root).events(
        day=args.day,
        since_unix_s=args.since and midnights(date.fromisoformat(args.since))[0],
        zone=args.zone,
        limit=args.limit or sys.maxsize,
    )[::-1]
    if args.json:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(events))
    elif not events:
        print("No events.", file=sys.stderr)
    else:
        rows = [("EVENT", "START", "LENGTH", "ZONES", "CLIP"), *(_row(root, e) for e in events)]
        id_width, zones_width = (max(len(row[column]) for row in rows) for column in (0, 3))
        for event, start, length, zones, clip in rows:
            print(f"{event:>{id_width}}  {start:<19}  {length:>8}  {zones:<{zones_width}}  {clip}")


def _row(root: Path, event: StoredEvent) -> tuple[str, str, str, str, str]:
    clip = str(root / event.clips[0]) if event.clips else "-"
    if len(event.clips) > 1:
        clip += f" and {len(event.clips) - 1} more"
    return (
        str(event.event),
        event.time[:19].replace("T", " "),
        "open" if event.duration_s is None else f"{event.duration_s:.1f} s",
        ", ".join(event.zones) or "-",
        clip + (" (interrupted)" if event.interrupted else ""),
    )


def _print_records(folder: Path, args: argparse.Namespace) -> None:
    from_seq = args.from_seq
    if from_seq is None:
        from_seq = last_seq(folder) + 1 if args.follow else 0
    events_in_zone = set()
    for line in _lines(folder, from_seq, args.follow):
        fields = msgspec.json.decode(line)
        if args.zone in fields.get("zones", ()):
            events_in_zone.add(fields.get("event"))
        if args.zone is not None and fields.get("event") not in events_in_zone:
            continue
        if args.type and fields.get("type") not in args.type:
            continue
        text = line.decode().rstrip()
        if not args.json:
            with suppress(msgspec.ValidationError):  # a later release's is shown as it is
                text = describe(msgspec.convert(fields, _Known))
        print(text, flush=args.follow)


def _lines(folder: Path, from_seq: int, follow: bool) -> Iterator[bytes]:
    while True:
        for seq, line in read_lines(folder, from_seq):
            from_seq = seq + 1
            yield line
        if not follow:
            return
        time.sleep(_POLL_S)


def _day(text: str) -> str:
    if text in ("today", "yesterday"):
        return (date.today() - timedelta(days=text == "yesterday")).isoformat()
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not YYYY-MM-DD, today or yesterday"
        ) from None


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)
