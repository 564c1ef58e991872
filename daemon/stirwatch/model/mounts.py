"""Which disks a folder should be on, so that nothing is written under a bare mount point."""

import os
import re
from pathlib import Path

FSTAB = Path("/etc/fstab")
MOUNTED = Path("/proc/self/mounts")


def listed_in(table: Path, folder: Path) -> set[Path]:
    """The mount points in an fstab-like table that are at or above the folder."""
    try:
        rows = [line.split() for line in os.fsdecode(table.read_bytes()).splitlines()]
    except FileNotFoundError:
        return set()
    listed = {
        Path(re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), row[1]))
        for row in rows
        if len(row) > 2 and not row[0].startswith("#")
    }
    real = folder.resolve()
    return listed & {real, *real.parents} - {Path("/")}
