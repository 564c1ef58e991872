"""Whether the time of day can be believed. A Pi boots in the past, and jumps later."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

# systemd-timesyncd touches this at every synchronisation, at least each 35 minutes.
SYNCHRONISED_FLAG = Path("/run/systemd/timesync/synchronized")
_FLAG_GOOD_FOR_S = 2 * 3600


def is_synchronised(*, ask_systemd: bool = True) -> bool:
    """Asking covers chrony and ntpd too, and costs a child process."""
    with suppress(OSError):
        return abs(time.time() - SYNCHRONISED_FLAG.stat().st_mtime) < _FLAG_GOOD_FOR_S
    if ask_systemd:
        command = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
        with suppress(OSError, subprocess.TimeoutExpired):
            return subprocess.run(command, capture_output=True, timeout=2).stdout.strip() == b"yes"
    return False
