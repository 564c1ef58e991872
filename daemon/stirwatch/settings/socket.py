from pathlib import Path
from typing import Annotated

from msgspec import field

from stirwatch.settings import places
from stirwatch.settings.base import Section, about


class SocketSettings(Section):
    """The Unix socket that carries records and takes commands."""

    path: Annotated[
        Path,
        about(
            "The socket file, open to the daemon's user and group only.",
            default="/run/stirwatch/events.sock where writable, else under $XDG_RUNTIME_DIR",
        ),
    ] = field(default_factory=places.socket_path)
