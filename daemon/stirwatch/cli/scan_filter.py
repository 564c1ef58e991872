"""`scan --objects`: only the events that have one of some kinds."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import cast, get_args

from stirwatch.model.records import Clip, Kind, MotionEnd, MotionStart, Object, Record
from stirwatch.model.signals import Signal


def kinds(text: str) -> list[Kind]:
    """An argument type, as in `person,vehicle`."""
    named = [name.strip().lower() for name in text.split(",")]
    if not set(named) <= set(get_args(Kind)):
        raise argparse.ArgumentTypeError(f"give some of {','.join(get_args(Kind))}")
    return cast(list[Kind], named)


class ObjectFilter:
    """Holds an event's records until it has such a kind. If it never has, its clips are removed."""

    def __init__(self, wanted: Collection[Kind]) -> None:
        self.records: Signal[Record] = Signal()
        self.events_left_out: set[int] = set()
        self._wanted = set(wanted)
        self._held: dict[int, list[Record]] = {}

    def add(self, record: Record) -> None:
        event = getattr(record, "event", 0)
        if self._wanted and isinstance(record, MotionStart):
            self._held[event] = []
        if event in self.events_left_out:
            self._discard(record)
        elif event not in self._held:
            self.records.send(record)
        else:
            self._held[event].append(record)
            found = [record.kind] if isinstance(record, Object) else getattr(record, "objects", ())
            if self._wanted.intersection(found):
                for each in self._held.pop(event):
                    self.records.send(each)
            elif isinstance(record, MotionEnd):
                self.events_left_out.add(event)
                for each in self._held.pop(event):
                    self._discard(each)

    def _discard(self, record: Record) -> None:
        if isinstance(record, Clip):
            Path(record.path).unlink()
