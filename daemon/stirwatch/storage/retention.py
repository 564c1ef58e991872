"""Makes room: segments go first, then activity, then events. "Oldest" is by `seq`."""

import logging
import math
import time
from collections.abc import Callable
from typing import NamedTuple

from stirwatch.settings.base import MB
from stirwatch.settings.storage import StorageSettings
from stirwatch.storage.catalogue.catalogue import Catalogue
from stirwatch.storage.catalogue.removals import Removals
from stirwatch.storage.deletion import Deletion
from stirwatch.storage.event_log import EventLog
from stirwatch.storage.layout import Footage
from stirwatch.storage.log_thinning import LogThinning
from stirwatch.storage.stocktaking import take_stock
from stirwatch.storage.volume import Volume

log = logging.getLogger(__name__)

DEFAULT_FLOOR_BYTES = 500 * MB
RECORDING_SHARE = 0.25  # of the space, which what is kept or stuck never takes
ENTRIES_A_BATCH = 200
# A cap that was just lowered is reached in steps, so that clips needn't wait for all of it.
_BATCHES_A_TURN = 3
_AGE_CHECK_EVERY_S = 60.0
_AGE_SLACK_S = 10.0  # any more, and the clock was set between two readings
_RETRY_STUCK_EVERY_S = 600.0


class Writing(NamedTuple):
    """What is being written now."""

    partial_bytes: int
    segment_bytes: int  # of those
    busy_from: float  # events from this one on are spared


class Retention:
    def __init__(
        self,
        settings: StorageSettings,
        volume: Volume,
        catalogue: Catalogue,
        event_log: EventLog,
        trusted_now: Callable[[], float | None],
        beat: Callable[[], None],
    ) -> None:
        self.used_bytes = self.free_bytes = 0
        self.allowance_bytes = self.keepable_bytes = settings.max_size_bytes
        self.is_behind = self._warned_of_clock = False
        self._removals = Removals(catalogue)
        self.deletion = Deletion(volume.root, self._removals)
        self._thinning = LogThinning(event_log, self._removals, beat)
        self._settings, self._volume, self._catalogue = settings, volume, catalogue
        self._log, self._trusted_now, self._beat = event_log, trusted_now, beat
        self._age_checked_s = self._unstuck_s = -math.inf

    @property
    def pinned_bytes(self) -> int:
        """What retention can't free: kept and stuck footage, and the books that it needs."""
        footage_bytes = self._catalogue.kept_bytes + self._catalogue.stuck_bytes
        return footage_bytes + min(footage_bytes, self._books_bytes())

    def obstacle(self) -> str:
        """What keeps old footage from being deleted, if anything does."""
        return self.deletion.obstacle if self._catalogue.stuck_bytes else ""

    def make_room(self, need_bytes: int, footage: Footage, writing: Writing) -> bool:
        """False if it can't be had. For a segment, only segments go."""
        self.is_behind = False
        for batch in range(_BATCHES_A_TURN):
            self._measure(writing)
            if not batch and self.used_bytes + need_bytes > self.allowance_bytes:
                self.prepare_to_remove()
                self._measure(writing)
            if self.allowance_bytes - self.pinned_bytes < need_bytes:
                return False  # deleting everything wouldn't do, so delete nothing
            excess_bytes = self.used_bytes + need_bytes - self.allowance_bytes
            if excess_bytes <= 0:
                return True
            if self._free_the_cheapest(excess_bytes, writing.busy_from):
                continue
            if footage == Footage.SEGMENT:
                return False
            # An open segment will find no room, be closed, and then go: it pushes nothing out.
            if self.free_bytes > need_bytes:
                excess_bytes -= writing.segment_bytes
            if excess_bytes <= 0:
                return True
            if not self._free_the_dearer(excess_bytes, writing.busy_from):
                return False
        self._measure(writing)
        self.is_behind = True
        return True

    def expire(self, busy_from: float) -> None:
        """Apply `max_age`. An entry's age counts only from a moment when the clock was right."""
        max_age_s = self._settings.max_age_s
        if max_age_s is None or time.monotonic() - self._age_checked_s < _AGE_CHECK_EVERY_S:
            return
        self._age_checked_s, now = time.monotonic(), time.time()
        entries = self._removals.aged(now - max_age_s, busy_from, ENTRIES_A_BATCH)
        if not entries and not self._removals.has_undated():
            return
        trusted_now = self._trusted_now()
        if trusted_now is None or abs(trusted_now - now) > _AGE_SLACK_S:
            if not self._warned_of_clock:
                log.warning("storage.max_age waits until the clock is synchronised")
            self._warned_of_clock = True
            return
        self._removals.date(now)
        if entries:
            self.prepare_to_remove()
            self._delete(entries)
            self._thinning.trim(min(max(entries), self._first_needed(busy_from)), math.inf)
        if len(entries) == ENTRIES_A_BATCH:
            self.is_behind, self._age_checked_s = True, -math.inf

    def prepare_to_remove(self) -> None:
        """The catalogue must be sound, and agree with the disk."""
        self._catalogue.check_once()
        take_stock(self._volume.root, self._catalogue, self._beat)
        if time.monotonic() - self._unstuck_s > _RETRY_STUCK_EVERY_S:
            self.finish_deletions()

    def finish_deletions(self) -> None:
        """Those that a crash interrupted. What was stuck gets another try when its turn comes."""
        self._unstuck_s = time.monotonic()
        self._removals.unstick()
        self._thinning.look_again()
        if self._removals.doomed():
            self._catalogue.check_once()
            self._delete(self._removals.doomed())

    def _books_bytes(self) -> int:
        return self._catalogue.own_bytes + sum(list(self._log.sizes.values()))

    def _measure(self, writing: Writing) -> None:
        stored_bytes = self._catalogue.footage_bytes + self._books_bytes()
        self.used_bytes = stored_bytes + writing.partial_bytes
        self.free_bytes = self._volume.free_bytes()
        room_bytes = self.used_bytes + self.free_bytes
        max_bytes, floor_bytes = self._settings.max_size_bytes, self._settings.min_free_bytes
        if floor_bytes is None:
            floor_bytes = min(DEFAULT_FLOOR_BYTES, room_bytes // 10)
        self.keepable_bytes = int(min(max_bytes, room_bytes - floor_bytes) * (1 - RECORDING_SHARE))
        max_bytes = max(max_bytes, self.pinned_bytes + int(max_bytes * RECORDING_SHARE))
        self.allowance_bytes = min(max_bytes, room_bytes - floor_bytes)

    def _first_needed(self, busy_from: float) -> float:
        return min(self._removals.first_entry() or math.inf, busy_from, self._catalogue.seq + 1)

    def _free_the_cheapest(self, excess_bytes: int, busy_from: float) -> bool:
        trimmed = self._thinning.trim(self._first_needed(busy_from), excess_bytes)
        return trimmed or self._delete_oldest(Footage.SEGMENT, excess_bytes)

    def _free_the_dearer(self, excess_bytes: int, busy_from: float) -> bool:
        return (
            self._delete_oldest(Footage.ACTIVITY, excess_bytes)
            or self._delete_oldest(Footage.EVENT, excess_bytes, busy_from)
            or self._delete_a_first_part(busy_from)
            or self._thinning.trim(self._catalogue.seq, excess_bytes)
        )

    def _delete_oldest(
        self, footage: Footage, excess_bytes: float, below: float = math.inf
    ) -> bool:
        entries = []
        for entry, size_bytes in self._removals.oldest(footage, ENTRIES_A_BATCH):
            if excess_bytes > 0 and entry < below:
                entries.append(entry)
                excess_bytes -= size_bytes
        self._delete(entries)
        return bool(entries)

    def _delete_a_first_part(self, busy_from: float) -> bool:
        """One event outgrows the space: its first clips go, so that recording can go on."""
        for file in self._removals.first_clips(busy_from):
            if not self.deletion.unlink([file], "retention"):
                self._catalogue.correct({file.path: None}, {})
                return True
        return False

    def _delete(self, entries: list[int]) -> None:
        if entries:
            self.deletion.delete(entries, "retention")
            self._thinning.drop_dead_lines()
