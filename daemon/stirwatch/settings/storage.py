from pathlib import Path
from typing import Annotated

from msgspec import field

from stirwatch.settings import places
from stirwatch.settings.base import GB, MB, Section, about, size


class StorageSettings(Section):
    """Where events, masks, snapshots and clips are kept, and how many."""

    dir: Annotated[
        Path,
        about(
            "The folder for everything stored.",
            default="/var/lib/stirwatch where writable, else ~/.local/state/stirwatch",
        ),
    ] = field(default_factory=places.state_dir)
    max_size_bytes: Annotated[int, size("The most space to use.", ge=MB)] = 8 * GB
