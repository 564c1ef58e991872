"""Drops from the log what is of no more use, so that it shrinks with the footage."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise

from stirwatch.storage.catalogue.logged import parse
from stirwatch.storage.catalogue.removals import Removals
from stirwatch.storage.event_log import EventLog

_LINE_BYTES = 250  # about a segment's


class LogThinning:
    """A file that can't be changed is passed over: the footage matters more."""

    def __init__(self, log: EventLog, removals: Removals, beat: Callable[[], None]) -> None:
        self._log, self._removals, self._beat = log, removals, beat
        self._trimmed_seq = 0

    def look_again(self) -> None:
        """Something that was spared at the old end may have gone."""
        self._trimmed_seq = 0

    def trim(self, before_seq: float, wanted_bytes: float) -> bool:
        """From the old end, sparing the lines of what is stored. False if nothing was freed."""
        freed_bytes = 0
        for first, following in pairwise(list(self._log.sizes)):
            if following > before_seq or freed_bytes >= wanted_bytes:
                break
            if following > self._trimmed_seq:
                living = self._removals.living(following)
                with suppress(OSError):
                    freed_bytes += self._log.thin(first, partial(_speaks_of, living))
                self._trimmed_seq = following
                self._beat()
        if freed_bytes:
            self._removals.forget_lines(self._trimmed_seq, blind_spans_too=True)
        return freed_bytes > 0

    def drop_dead_lines(self) -> None:
        """Those of removed activity and segments, which lie among older events' lines."""
        firsts = list(self._log.sizes)
        worthwhile = self._log.file_bytes // _LINE_BYTES // 2
        if not firsts or not (dead := set(self._removals.dead_lines(firsts[-1], worthwhile))):
            return
        for first, following in pairwise(firsts):
            if any(first <= seq < following for seq in dead):
                with suppress(OSError):
                    self._log.thin(first, lambda seq, _: seq not in dead)
                self._beat()
        self._removals.forget_lines(firsts[-1], blind_spans_too=False)


def _speaks_of(living: set[int], seq: int, line: bytes) -> bool:
    if not living or seq in living:
        return bool(living)
    record = parse(line)
    return record is not None and record.event in living
