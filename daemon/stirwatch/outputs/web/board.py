"""How the cameras of one board find each other.

Beside its `socket.path` each leaves a card with its name, and a Unix socket that serves its page to
the same user only. They look in that folder and in those next to it, such as /run/stirwatch-NAME.
A card outlasts its daemon, so that a camera which is down is seen to be.
"""

import logging
import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stirwatch.settings.root import Settings

log = logging.getLogger(__name__)

_CARD, _DOOR = ".stirwatch-camera", ".web"
_MAX_NEIGHBOURS = 32


class Neighbour(NamedTuple):
    name: str
    socket: Path


class Board:
    def __init__(self, settings: Settings) -> None:
        self._name, self._is_shared = settings.camera, settings.web.neighbours
        self._card = Path(f"{settings.socket.path}{_CARD}")
        self._has_joined = False

    def reconfigure(self, settings: Settings) -> None:
        if self._is_shared != settings.web.neighbours:
            self._is_shared = settings.web.neighbours
            self._show_card()

    def join(self) -> list[socket.socket]:
        """The socket for neighbours to visit, unless there can be none."""
        door, listener = self._card.with_suffix(_DOOR), socket.socket(socket.AF_UNIX)
        try:
            if _is_answered(door):
                raise OSError("another camera has the same socket.path")
            door.unlink(missing_ok=True)
            os.fchmod(listener.fileno(), 0o600)  # which Linux gives to the file
            listener.bind(str(door))
            listener.listen()
        except OSError as error:
            listener.close()
            log.warning("other cameras' pages won't show this one: %s", error)
            return []
        self._has_joined = True
        self._show_card()
        return [listener]

    def neighbours(self) -> list[Neighbour]:
        """Reads folders, so it is not for the loop."""
        found = []
        for card in sorted(self._card.parent.parent.glob(f"*/*{_CARD}")) * self._is_shared:
            door = card.with_suffix(_DOOR)
            with suppress(OSError):
                is_ours = all(each.lstat().st_uid == os.geteuid() for each in (card, door))
                if is_ours and not (self._has_joined and card == self._card):
                    found.append(Neighbour(card.read_text("utf-8", "replace")[:64], door))
        return found[:_MAX_NEIGHBOURS]

    def _show_card(self) -> None:
        if self._has_joined:
            with suppress(OSError):
                self._card.unlink(missing_ok=True)
                if self._is_shared:
                    with self._card.open("x", encoding="utf-8") as card:
                        card.write(self._name)


def _is_answered(door: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(str(door)) == 0
