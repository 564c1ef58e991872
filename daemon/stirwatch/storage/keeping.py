"""The owner's wishes: to keep an event or an activity, and to delete one. On the storage thread."""

from collections.abc import Callable
from contextlib import suppress

import msgspec

from stirwatch.model.archive import ChangeRefusedError, NotStoredError
from stirwatch.model.records import Deleted, Kept, Record
from stirwatch.storage.catalogue.catalogue import Catalogue
from stirwatch.storage.catalogue.removals import Entry, Removals
from stirwatch.storage.layout import Footage
from stirwatch.storage.retention import Retention

KEPT_STATE = "kept"  # a copy of what is kept, in case both the log and the catalogue are lost


def decode_stems(stored: bytes | None) -> frozenset[str]:
    with suppress(ValueError, msgspec.DecodeError):
        return msgspec.json.decode(stored or b"[]", type=frozenset[str])
    return frozenset()


class Keeping:
    """Each call returns the record to publish, or raises ChangeRefusedError."""

    def __init__(
        self, catalogue: Catalogue, retention: Retention, is_recording: Callable[[int], bool]
    ) -> None:
        self._removals = Removals(catalogue)
        self._retention, self._is_recording = retention, is_recording

    def keep(self, event: int, kept: bool, by: str) -> Record | None:
        entry = self._find(event)
        if entry.kept == kept:
            return None
        wanted_bytes = self._retention.pinned_bytes + entry.size_bytes
        if kept and wanted_bytes > (most_bytes := self._retention.keepable_bytes):
            raise ChangeRefusedError(
                f"keeping {event} would leave too little room to record: what is kept would take "
                f"{wanted_bytes / 1e6:.1f} MB, and may take {max(0, most_bytes) / 1e6:.1f} MB. "
                "Release or delete something that is kept, or give storage more space"
            )
        return Kept(event=event, kept=kept, by=by)

    def delete(self, event: int, by: str) -> Record | None:
        self._find(event)
        if self._is_recording(event):
            raise ChangeRefusedError(f"event {event} is still being recorded")
        if not self._retention.deletion.delete([event], "owner"):
            raise ChangeRefusedError(f"can't delete {event}: {self._retention.deletion.obstacle}")
        return Deleted(event=event, by=by)

    def _find(self, event: int) -> Entry:
        self._retention.prepare_to_remove()
        entry = self._removals.entry(event)
        if entry is None or entry.footage == Footage.SEGMENT:
            raise NotStoredError(f"no event or activity with the id {event} is stored")
        return entry
