"""Watches real writes, and notes what the disk could hold if the run ended after each one."""

import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

from stirwatch.storage import numbering
from stirwatch.storage.catalogue import database
from stirwatch.storage.layout import CATALOGUE

STEPS = ("pwrite", "fsync", "replace", "unlink", "mkdir", "rmdir", "truncate")
# How a run can end: whether names, and whether bytes, survive without a sync.
ENDINGS = {
    "kill": ("now", "now"),
    "power cut": ("synced", "synced"),
    "power cut, names kept": ("now", "synced"),
    "power cut, lengths kept": ("now", "zeros"),
}


class PowerCuts:
    """`images` maps (ending, files) to what `note()` said at the last moment it was possible.

    SQLite does its own syncing, so the catalogue is taken as of its last commit.
    """

    def __init__(self, root, monkeypatch, note):
        self.images = {}
        self.steps = 0
        self._root, self._note = root, note
        self._names, self._bytes, self._pins = {}, {}, {}
        self._catalogue = None
        self._lock = threading.RLock()
        for name in STEPS:
            monkeypatch.setattr(os, name, self._watched(name, getattr(os, name)))
        monkeypatch.setattr(database, "_connected", self._watched_commits(database._connected))

    def close(self):
        for pin in self._pins.values():
            os.close(pin)

    def _watched(self, name, real):
        def step(*args, **options):
            with self._lock:
                result = real(*args, **options)
                if name == "fsync":
                    self._synced(Path(f"/proc/self/fd/{args[0]}"))
                self._take_images()
                return result

        return step

    def _watched_commits(self, real):
        @contextmanager
        def connected(path, mode):
            with self._lock:
                with real(path, mode) as db:
                    yield db
                if (stored := path.read_bytes()) != self._catalogue:
                    self._catalogue = stored
                    self._take_images()

        return connected

    def _inode(self, path):
        """Held open, so that its number is not given to another file."""
        inode = path.stat().st_ino
        if inode not in self._pins:
            self._pins[inode] = os.open(path, os.O_RDONLY)
        return inode

    def _listing(self, folder):
        entries = (entry for entry in folder.iterdir() if "sqlite" not in entry.name)
        return {entry.name: (self._inode(entry), entry.is_dir()) for entry in entries}

    def _synced(self, path):
        if path.is_dir():
            self._names[self._inode(path)] = self._listing(path)
        else:
            self._bytes[self._inode(path)] = path.read_bytes()

    def _take_images(self):
        self.steps += 1
        if self._root.is_dir():
            for ending, how in ENDINGS.items():
                files = dict(self._walk(self._inode(self._root), "", *how))
                if self._catalogue:
                    files[CATALOGUE] = self._catalogue
                self.images[ending, frozenset(files.items())] = self._note()

    def _walk(self, folder, prefix, names, contents):
        listing = (
            self._names.get(folder, {}) if names == "synced" else self._listing(self._at(folder))
        )
        for name, (inode, is_folder) in listing.items():
            if is_folder:
                yield from self._walk(inode, f"{prefix}{name}/", names, contents)
            else:
                now, synced = self._at(inode).read_bytes(), self._bytes.get(inode, b"")
                data = {"now": now, "synced": synced, "zeros": synced.ljust(len(now), b"\0")}
                yield prefix + name, data[contents]

    def _at(self, inode):
        return Path(f"/proc/self/fd/{self._pins[inode]}")


def each_image(cuts, root, monkeypatch):
    """Puts each in `root`, in a new boot unless it was a kill. Yields its ending and its note."""
    other_boot = root.with_name("boot_id")
    other_boot.write_text("another boot")
    for (ending, files), note in cuts.images.items():
        shutil.rmtree(root)
        root.mkdir()
        for path, data in files:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
        with monkeypatch.context() as booting:
            if ending != "kill":
                booting.setattr(numbering, "BOOT_ID", other_boot)
            yield ending, note
