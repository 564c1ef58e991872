import re
from pathlib import Path
from typing import Annotated

from stirwatch.settings.base import Section, SettingError, about

# NAME:PATH, or one of rclone's connection strings: NAME,OPTIONS:PATH and :TYPE,OPTIONS:PATH.
_REMOTE = re.compile(r":?\w[\w.+@ -]*(,.*)?:.*")


class BackupSettings(Section):
    """Copies of events, off the device."""

    to: Annotated[
        str | None,
        about(
            "A folder that exists, or an rclone remote as NAME:PATH. Unset: no copies.",
            max_length=4096,
        ),
    ] = None
    early_video: Annotated[
        bool, about("Send an event's video in pieces while it goes on, as well as its clip.")
    ] = True
    activity: Annotated[bool, about("Copy activity too.")] = False
    continuous: Annotated[bool, about("Copy continuous video too.")] = False

    def __post_init__(self) -> None:
        # No message quotes the value, which may hold a password.
        if self.to is None or self.folder:
            return
        if re.match(r"\w+://", self.to):
            raise SettingError(
                "to", "is a URL: make a remote for it with `rclone config`, and give NAME:PATH"
            )
        if not _REMOTE.fullmatch(self.to):
            raise SettingError(
                "to", "must be a folder's full path, from /, or an rclone remote as NAME:PATH"
            )

    @property
    def folder(self) -> Path | None:
        """None for a remote. It needn't exist now: an absent share mustn't stop the camera."""
        text = self.to or ""
        return Path(text).expanduser() if text.startswith(("/", "~/")) else None
