"""Says for how long the daemon was down. Nothing is written while it runs for the sake of this."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from stirwatch.model.clock import rfc3339
from stirwatch.model.records import Downtime, Record
from stirwatch.storage.layout import EVENTS, PARTIAL
from stirwatch.storage.numbering import Run, this_boot

_CLOCK_STEP_S = 10.0
_CLOCK_MAY_BE_SET_FOR_S = 3600.0


def downtime_after(last_run: Run, root: Path) -> Downtime:
    """To be asked before anything is written."""
    if not last_run.boot:
        return Downtime(
            cause="stopped", since=rfc3339(last_run.unix_s) if last_run.unix_s else None
        )
    signs_s = [last_run.unix_s]
    with suppress(OSError):
        for file in (*(root / PARTIAL).iterdir(), *sorted((root / EVENTS).iterdir())[-1:]):
            signs_s.append(file.stat().st_mtime)
    cause: Literal["crash", "power_cut"] = "power_cut"
    if last_run.boot in (this_boot(), Run.UNKNOWN_BOOT):
        cause = "crash"
    return Downtime(cause=cause, since=rfc3339(max(signs_s)) if max(signs_s) else None)


class DowntimeNotice:
    """A board with no clock battery starts at about the time when it went down, so that a long
    power cut looks brief. The record is sent again once the clock has been set.
    """

    def __init__(self, record: Downtime, publish: Callable[[Record], Record]) -> None:
        self._publish, self._record = publish, publish(record)
        self._sent_s, self._sent_unix_s = time.monotonic(), time.time()
        self._may_be_corrected = record.since is not None

    def follow_the_clock(self) -> None:
        elapsed_s = time.monotonic() - self._sent_s
        sent_unix_s = time.time() - elapsed_s
        was_set = abs(sent_unix_s - self._sent_unix_s) > _CLOCK_STEP_S
        if was_set and self._may_be_corrected and elapsed_s < _CLOCK_MAY_BE_SET_FOR_S:
            self._sent_unix_s = sent_unix_s
            self._publish(replace(self._record, time=rfc3339(sent_unix_s)))
