"""The event log, filtered, for `stirwatch events`."""

import argparse
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from stirwatch.cli.record_lines import describe
from stirwatch.model.records import Record
from stirwatch.storage.catalogue.logged import Logged, parse, unix_s
from stirwatch.storage.log_files import last_seq, read_lines

RECORD_TYPES = {str(each.__struct_config__.tag): each for each in Record.__subclasses__()}
_POLL_S = 0.25
_LOOK_BACK = 1000  # records, for the zones and objects of an event that had already begun


class _Filter:
    """A record of an event passes if the event has the zone and the object, even later on."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._in_zone: set[int] = set()
        self._with_object: set[int] = set()

    def learn(self, record: Logged) -> None:
        if self._args.zone in record.zones:
            self._in_zone.add(record.event or record.seq)
        if self._args.object in (record.kind, *record.objects):
            self._with_object.add(record.event or record.seq)

    def passes(self, line: bytes) -> bool:
        args = self._args
        if not (record := parse(line)):  # a later release's, perhaps
            return not (args.type or args.zone or args.object or args.day or args.since)
        self.learn(record)
        return (
            (not args.type or record.type in args.type)
            and (args.zone is None or (record.event or record.seq) in self._in_zone)
            and (args.object is None or (record.event or record.seq) in self._with_object)
            and (args.day is None or record.time[:10] == args.day.isoformat())
            and (args.since is None or unix_s(record.time) >= args.since)
        )


def print_records(folder: Path, args: argparse.Namespace) -> None:
    from_seq, wanted = args.from_seq, _Filter(args)
    if from_seq is None:
        looks_back = not args.follow or args.day or args.since or args.limit is not None
        from_seq = 0 if looks_back else last_seq(folder) + 1
    if args.zone or args.object:
        for _, line in read_lines(folder, from_seq - _LOOK_BACK):
            if record := parse(line):
                wanted.learn(record)
    damaged: list[None] = []

    def lines() -> Iterator[bytes]:
        nonlocal from_seq
        for seq, line in read_lines(folder, from_seq, lambda: damaged.append(None)):
            from_seq = seq + 1
            if wanted.passes(line):
                yield line

    _print(deque(lines(), min(args.limit, sys.maxsize)) if args.limit else lines(), args)
    if damaged:
        lines_were = "line was" if len(damaged) == 1 else "lines were"
        print(f"stirwatch: {len(damaged)} damaged {lines_were} skipped", file=sys.stderr)
    while args.follow:
        time.sleep(_POLL_S)
        damaged.clear()
        _print(lines(), args)


def _print(lines: Iterable[bytes], args: argparse.Namespace) -> None:
    for line in lines:
        text = line.decode().rstrip()
        if not args.json:
            with suppress(msgspec.DecodeError, KeyError, TypeError):  # unknown: shown as it is
                fields = msgspec.json.decode(line)
                record = msgspec.convert(fields, RECORD_TYPES[fields["type"]])
                text = f"{record.time[:10]} {describe(record)}"
        print(text, flush=args.follow)
