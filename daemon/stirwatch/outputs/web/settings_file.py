"""The configuration file, as the page reads and changes it."""

import asyncio
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from stirwatch.settings.root import Settings
from stirwatch.settings.save_helper import SOCKET_VARIABLE, save_through
from stirwatch.settings.saving import NotSaved, read, revision_of, save


class SettingsFile:
    def __init__(self, path: Path | None, reload: Callable[[], None]) -> None:
        self._path, self._reload = path, reload
        self._revision = ""  # as last loaded or shown
        self._turn = asyncio.Lock()
        helper = os.environ.get(SOCKET_VARIABLE)
        self._save = partial(save_through, helper) if helper else save
        self.note_reload()

    @property
    def exists(self) -> bool:
        return self._path is not None

    def note_reload(self) -> None:
        with suppress(OSError):
            self._revision = revision_of(self._path) if self._path else ""

    async def read(self) -> tuple[Settings, str]:
        """Its settings and revision. Raises NotSaved."""
        _, settings, self._revision = await asyncio.to_thread(read, self._existing())
        return settings, self._revision

    async def change(self, changes: Mapping[str, Any], revision: str | None) -> None:
        """Saves and applies, if the file is still that revision or, given none, the last seen."""
        # Shielded, so that a client who hangs up can't leave it saved but not applied.
        await asyncio.shield(self._change(self._existing(), changes, revision))

    async def _change(self, path: Path, changes: Mapping[str, Any], revision: str | None) -> None:
        async with self._turn:
            await asyncio.to_thread(self._save, path, changes, revision or self._revision)
            self._reload()

    def _existing(self) -> Path:
        if self._path is None:
            raise NotSaved("forbidden", "This camera was started without a configuration file.")
        return self._path
