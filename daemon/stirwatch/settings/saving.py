"""Saves the page's changes into the configuration file: checked, whole or not at all."""

import fcntl
import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from stirwatch.model.errors import ConfigError
from stirwatch.settings.document import MAX_FILE_BYTES, DocumentError
from stirwatch.settings.editable import NotEditable, check_editable, editable_values
from stirwatch.settings.editing import merged, with_changes
from stirwatch.settings.loader import parse_settings
from stirwatch.settings.root import Settings
from stirwatch.settings.turning import turned_areas

Cause = Literal["invalid", "forbidden", "conflict", "failed"]


class NotSaved(Exception):
    def __init__(self, cause: Cause, text: str) -> None:
        super().__init__(text)
        self.cause = cause


def revision_of(path: Path) -> str:
    """Changes whenever the file does. A hash would let a reader test guesses at its passwords."""
    status = path.stat()
    return f"{status.st_ino:x}-{status.st_ctime_ns:x}-{status.st_size:x}"


def read(path: Path) -> tuple[bytes, Settings, str]:
    """The file's text, settings and revision. Raises NotSaved."""
    try:
        revision = revision_of(path)
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        return data, parse_settings(data, path), revision
    except OSError as error:
        raise NotSaved("failed", f"The configuration can't be read: {error.strerror}.") from None
    except ConfigError:  # whose text may quote any part of the file
        raise NotSaved(
            "conflict", "The configuration file has a mistake. `stirwatch check` names it."
        ) from None


def save(path: Path, changes: Mapping[str, Any], revision: str) -> None:
    """Raises NotSaved, and then the file is as it was."""
    try:
        with path.open("rb") as held:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)  # or two could both find it unchanged
            data, settings, found = read(path)
            edited = _edited(path, data, settings, changes) if found == revision else data
            if revision_of(path) != revision:
                raise NotSaved("conflict", "The configuration file has changed meanwhile.")
            if edited != data:
                replace_file(path.resolve(), edited)
    except BlockingIOError:
        raise NotSaved("conflict", "Another program is changing the configuration file.") from None
    except OSError as error:
        raise NotSaved("failed", f"The configuration can't be saved: {error.strerror}.") from None


def replace_file(path: Path, data: bytes) -> None:
    """Atomically, and with the same owner and mode, so that the service can still read it."""
    original = path.stat()
    temporary = path.with_name(f".{path.name}.new")
    temporary.unlink(missing_ok=True)
    try:
        temporary.touch(0o600, exist_ok=False)
        with temporary.open("wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(file.fileno(), stat.S_IMODE(original.st_mode))
            os.fchown(file.fileno(), original.st_uid, original.st_gid)
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _edited(path: Path, data: bytes, before: Settings, changes: Mapping[str, Any]) -> bytes:
    if not before.web.edit_settings:
        raise NotSaved("forbidden", "Changing settings here is switched off by web.edit_settings.")
    try:
        check_editable(changes)
        edited = with_changes(data, _differences(editable_values(before), changes))
        if turned := turned_areas(parse_settings(edited, path), before.source.orientation()):
            edited = with_changes(edited, turned)
            parse_settings(edited, path)
    except NotEditable as error:
        raise NotSaved("forbidden", str(error)) from None
    except ConfigError as error:
        mistakes = re.sub(rf"(?m)^{re.escape(str(path))}:\d+: ", "", str(error))
        raise NotSaved("invalid", mistakes) from None
    except UnicodeDecodeError:
        raise NotSaved("failed", "Only a UTF-8 configuration file can be changed here.") from None
    except (ValueError, DocumentError) as error:
        raise NotSaved("invalid", str(error)) from None
    return edited


def _differences(old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A client may send back all that it read; defaults must not end up pinned in the file."""
    return {
        key: _differences(old[key], new) if isinstance(new, Mapping) and key in old else new
        for key, new in changes.items()
        if merged(old.get(key), new) != old.get(key)
    }
