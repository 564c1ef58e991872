from pathlib import Path
from typing import Annotated

from msgspec import field

from stirwatch.settings import places
from stirwatch.settings.base import GB, MB, MINUTE_S, Section, about, duration, size


class StorageSettings(Section):
    """Where footage is stored, and how much. Segments go first, then activity, then old events."""

    dir: Annotated[
        Path,
        about(
            "The folder for everything stored.",
            default="/var/lib/stirwatch where writable, else ~/.local/state/stirwatch",
        ),
    ] = field(default_factory=places.state_dir)
    max_size_bytes: Annotated[int, size("The most space to use.", ge=MB)] = 8 * GB
    min_free_bytes: (
        Annotated[
            int,
            size("Space to leave free on the volume. Unset: 500MB, or less on a small volume."),
        ]
        | None
    ) = None
    max_age_s: (
        Annotated[
            float,
            duration(
                "Delete footage this old, unless it is kept. Needs a synchronised clock.",
                ge=MINUTE_S,
            ),
        ]
        | None
    ) = None
