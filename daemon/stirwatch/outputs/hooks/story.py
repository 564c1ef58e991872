"""What the records have said of one event so far."""

import math
from collections import deque
from collections.abc import Collection, Iterable
from typing import TypeAlias

from stirwatch.model.records import (
    Health,
    Kind,
    MotionEnd,
    MotionStart,
    MotionUpdate,
    Object,
    Presence,
    Record,
    Snapshot,
)
from stirwatch.outputs.hooks.filling import Call

# A kind in a zone. None stands for any zone, or for any motion.
Subject: TypeAlias = tuple[str | None, Kind | None]

_REMEMBERED_DEPARTURES = 64
_PORTRAIT_WITHIN_S = 2.0


def subjects(zones: Iterable[str], kind: Kind | None = None) -> set[Subject]:
    """Everything that a mover of this kind in these zones counts as."""
    return {(zone, each) for zone in (None, *zones) for each in (None, kind)}


class Story:
    def __init__(self, is_unlabelled: bool) -> None:
        self.seen = subjects(())
        self.is_unlabelled = is_unlabelled  # the object model failed during it
        self.end: MotionEnd | None = None
        self._zones: tuple[str, ...] = ()
        self._objects: dict[Kind, None] = {}
        self._moving: set[Subject] = set()
        self._labelled: set[Subject] = set()
        self._awaited_s: dict[str, float] = {}  # new kinds, whose own snapshot is on its way
        self._departures: deque[tuple[float, Collection[Subject]]] = deque(
            maxlen=_REMEMBERED_DEPARTURES
        )

    def add(self, record: Record) -> None:
        present = self._moving | self._labelled
        match record:
            case MotionStart(zones=active) | MotionUpdate(active=active):
                self._zones, self._moving = record.zones, subjects(active)
            case Object():
                self._objects[record.kind] = None
                if (None, record.kind) not in present:
                    self._awaited_s[record.kind] = record.offset_s
                self.seen |= subjects(record.zones, record.kind)
            case Snapshot(moment="object"):
                for mover in record.movers:
                    if mover.kind and record.offset_s >= self._awaited_s.get(mover.kind, math.inf):
                        del self._awaited_s[mover.kind]
            case Presence():
                everywhere = (subjects(zones, kind) for kind, zones in record.objects.items())
                self._labelled = {each for some in everywhere for each in some if each[1]}
            case Health():  # only the model's failure is told to a story
                self.is_unlabelled = True
            case MotionEnd():
                self._zones, self.end = record.zones, record
                self._objects |= dict.fromkeys(record.objects)
        self.seen |= subjects(self._zones) | self._labelled | {(None, k) for k in self._objects}
        if gone := present - self._moving - self._labelled:
            self._departures.append((record.offset_s, gone))

    def shown_in(self, snapshot: Snapshot) -> set[Subject]:
        """A new kind counts from the picture that was chosen for it, not from a first glimpse."""
        shown = subjects(())
        for mover in snapshot.movers:
            due_s = self._awaited_s.get(mover.kind or "", -math.inf) + _PORTRAIT_WITHIN_S
            is_glimpse = snapshot.moment == "start" or (
                snapshot.moment == "zone" and snapshot.offset_s < due_s
            )
            shown |= subjects(mover.zones, None if is_glimpse else mover.kind)
        return shown

    def has_left(self, subject: Subject, after_s: float, by_s: float) -> bool:
        """By offsets, since a snapshot's record comes later than those of the same moment."""
        return any(after_s < at_s <= by_s and subject in gone for at_s, gone in self._departures)

    def call_for(self, record: Record) -> Call:
        if isinstance(record, Snapshot):
            return Call(record, record.zones, record.objects)
        return Call(record, self._zones, tuple(self._objects))
