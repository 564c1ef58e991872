"""Small named values in state/, which survive restarts. Memory has the newest of each."""

from contextlib import suppress

from stirwatch.storage import durable
from stirwatch.storage.layout import STATE
from stirwatch.storage.volume import Volume


class States:
    """`values` may be read and set on any thread. The methods touch the disk."""

    def __init__(self, volume: Volume) -> None:
        self.values: dict[str, bytes] = {}
        self._volume, self._folder = volume, volume.root / STATE
        self._saved: dict[str, bytes] = {}

    def load(self) -> None:
        for file in self._folder.glob("*.state"):
            self.values[file.stem] = b"unreadable"
            with suppress(OSError):
                self.values[file.stem] = file.read_bytes()
        self._saved = self.values.copy()

    def save(self) -> None:
        """Those that have changed."""
        try:
            self._write()
        except PermissionError:
            self.begin_afresh()

    def forget_what_is_saved(self) -> None:
        self._saved = {}

    def begin_afresh(self) -> None:
        """In a new folder. All else that it held, the catalogue, can be made again."""
        self._volume.set_aside(STATE)
        self.forget_what_is_saved()
        self._write()

    def _write(self) -> None:
        for name, value in self.values.copy().items():
            if value != self._saved.get(name):
                durable.write_atomically(self._folder / f"{name}.state", value)
                self._saved[name] = value
