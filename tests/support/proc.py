"""What Linux says about another process."""

import re
import time
from pathlib import Path


def cpu_s(pid, leave_out=()):
    """CPU time of its threads, less those whose names start with one of `leave_out`."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    counted = (task for task in tasks if not (task / "comm").read_text().startswith(leave_out))
    return sum(int((task / "schedstat").read_text().split()[0]) for task in counted) / 1e9


def whole_cpu_s(pid):
    """With the threads that have ended. Linux numbers a process's CPU clock after its id."""
    return time.clock_gettime(~pid << 3 | 2)


def resident_mib(pid, peak=False):
    return _status(pid, "VmHWM" if peak else "VmRSS") / 1024


def own_mib(pid):
    """Without the pages of its libraries, which the system takes back when memory is short."""
    return (_status(pid, "RssAnon") + _status(pid, "VmSwap")) / 1024


def threads(pid):
    return _status(pid, "Threads")


def descriptors(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def _status(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
