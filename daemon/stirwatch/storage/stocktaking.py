"""Makes the catalogue agree with the disk, where the owner may have deleted anything.

Only day folders that have changed are listed, so this is quick however much is stored.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from stirwatch.storage.catalogue.catalogue import Catalogue
from stirwatch.storage.layout import DAY_FOLDER, FOOTAGE_FOLDERS, FileName, parse_name
from stirwatch.storage.volume import size_on_disk, unless_full

# FAT's times are this coarse: a folder that has changed so lately may change again unnoticed.
_SETTLED_AFTER_NS = 3 * 10**9


def take_stock(root: Path, catalogue: Catalogue, beat: Callable[[], None]) -> dict[str, FileName]:
    """Returns the strays: files with names like ours, which the catalogue doesn't have."""
    checked = catalogue.checked_folders()
    strays: dict[str, FileName] = {}
    sizes: dict[str, int | None] = {}
    agreed: dict[str, int] = {}
    for folder in {*checked, *_day_folders(root)}:
        beat()
        try:
            changed_ns = _changed_ns(root / folder)
            if changed_ns == checked.get(folder):
                continue
            found = _listing(root, folder)
        except OSError:
            continue  # it is locked or damaged, which must not hold up the others
        known = catalogue.files_in(folder)
        for path, was_there in known.items():
            if was_there != (path in found):
                with suppress(OSError):
                    sizes[path] = size_on_disk(root / path)
        new = {path: name for path in found - known.keys() if (name := parse_name(path))}
        strays |= new
        if known and not new and abs(time.time_ns() - changed_ns) > _SETTLED_AFTER_NS:
            agreed[folder] = changed_ns
    if sizes or agreed:
        with unless_full():  # such a disk must be freed all the same
            catalogue.correct(sizes, agreed)
    return strays


def highest_event(root: Path) -> int:
    """In any file's name."""
    highest = 0
    for folder in _day_folders(root):
        with suppress(OSError):
            names = filter(None, map(parse_name, _listing(root, folder)))
            highest = max([highest, *(name.event or 0 for name in names)])
    return highest


def _day_folders(root: Path) -> Iterator[str]:
    for top in FOOTAGE_FOLDERS:
        with suppress(OSError):
            for path in _listing(root, top):
                if DAY_FOLDER.fullmatch(path, len(top) + 1):
                    yield path


def _listing(root: Path, folder: str) -> set[str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        return {f"{folder}/{name}" for name in os.listdir(root / folder)}  # noqa: PTH208
    return set()


def _changed_ns(folder: Path) -> int:
    with suppress(FileNotFoundError):
        return folder.stat().st_mtime_ns
    return 0
