"""Reads the storage folder directly, so it works whether or not the daemon is running."""

import argparse
import sys
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import get_args

from stirwatch.cli.event_list import print_events
from stirwatch.cli.logged_records import RECORD_TYPES, print_records
from stirwatch.cli.options import add_config, settings_from
from stirwatch.model.errors import StirwatchError
from stirwatch.model.records import Kind
from stirwatch.settings.root import Settings
from stirwatch.settings.scalars import nearest
from stirwatch.settings.units import parse_duration
from stirwatch.storage.browsing import Browser, midnights
from stirwatch.storage.layout import EVENTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add = parser.add_argument
    add("--dir", type=Path, help="the storage folder (default: the configuration's)")
    add("--zone", help="only what touched this zone")
    add("--object", choices=get_args(Kind), help="only events in which this was seen")
    add("--day", type=_day, help="only this day: YYYY-MM-DD, today or yesterday")
    add("--since", type=_moment, metavar="WHEN", help="as in 22:00, 8h, yesterday or 2027-01-31")
    add("-n", "--limit", type=_count, help="the last so many; 0 for all (default: 20 events)")
    add("--json", action="store_true", help="one JSON object a line")
    add = parser.add_argument_group("listing events").add_argument
    add("--kept", action="store_true", help="only those that are kept")
    add("--activity", action="store_true", help="list doubtful motion among them")
    add("--blind", action="store_true", help="list the blind spans, even with --json or a filter")
    add = parser.add_argument_group("reading records instead").add_argument
    add("-f", "--follow", action="store_true", help="print records as they are logged")
    add("--from-seq", type=_count, metavar="SEQ", help="print the logged records from this one on")
    add(
        "--type",
        action="append",
        choices=RECORD_TYPES,
        metavar="TYPE",
        help="only records of this type; may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    reads_records = args.follow or args.from_seq is not None or args.type
    if reads_records and (args.kept or args.activity or args.blind):
        raise StirwatchError("--kept, --activity and --blind list events; for records, use --type")
    settings = None if args.dir else settings_from(args)
    root = settings.storage.dir if settings else args.dir
    try:
        if not (root / EVENTS).is_dir():
            raise StirwatchError(f"nothing is stored in {root}: give --config or --dir")
        if args.zone is not None:
            _check_zone(args, root, settings)
        if reads_records:
            print_records(root / EVENTS, args)
        else:
            print_events(root, args)
    except BrokenPipeError:
        raise
    except OSError as error:
        cure = "join the group that owns it, or use sudo"
        if not isinstance(error, PermissionError):
            cure = "starting the daemon repairs its catalogue"
        raise StirwatchError(f"can't read {root}: {error.strerror}; {cure}") from error
    return 0


def _check_zone(args: argparse.Namespace, root: Path, settings: Settings | None) -> None:
    """Without the configuration, a strange name may be that of a zone with no events yet."""
    try:
        zones = set(Browser(root).zones())
    except OSError:
        return  # records can be read all the same
    if settings:
        zones |= set(settings.detection.zones) or {"picture"}
    if args.zone in zones:
        return
    guess = nearest(args.zone, sorted(zones))
    hint = f"did you mean {guess!r}?" if guess else f"the zones are: {', '.join(sorted(zones))}"
    if settings:
        raise StirwatchError(f"there is no zone called {args.zone!r}; {hint}")
    message = f"nothing stored has a zone called {args.zone!r}" + (f"; {hint}" if zones else "")
    if guess and not args.follow:
        raise StirwatchError(message)
    print(f"stirwatch: {message}", file=sys.stderr)


def _day(text: str) -> date:
    if text.lower() in ("today", "yesterday"):
        return date.today() - timedelta(days=text.lower() == "yesterday")
    with suppress(ValueError):
        midnights(day := date.fromisoformat(text))
        return day
    raise argparse.ArgumentTypeError(f"{text!r} is not YYYY-MM-DD, today or yesterday")


def _moment(text: str) -> float:
    """A Unix time. A time of day alone is the last time that the clock showed it."""
    now = datetime.now()
    first, _, second = text.strip().partition(" ")
    with suppress(ValueError, argparse.ArgumentTypeError):
        return datetime.combine(_day(first), _time_of_day(second or "0:00")).timestamp()
    with suppress(ValueError):
        today = datetime.combine(now, _time_of_day(text)).timestamp()
        yesterday = datetime.combine(now - timedelta(days=1), _time_of_day(text)).timestamp()
        return today if today <= now.timestamp() else yesterday
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text).timestamp()
    with suppress(ValueError):
        return now.timestamp() - parse_duration(text.removesuffix(" ago"))
    raise argparse.ArgumentTypeError(
        f"{text!r} is not a time: write it like 22:00, 8h, yesterday or '2027-01-31 22:00'"
    )


def _time_of_day(text: str) -> time:
    hours, minutes = text.strip().split(":", 1)
    return time.fromisoformat(f"{hours:0>2}:{minutes}")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)
