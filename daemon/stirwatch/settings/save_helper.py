"""Saves for the installed service, which may not write its own configuration.

If it could, whoever broke into it could add a hook or a path for root's next `sudo stirwatch` to
use. So systemd starts this as root for each save, and it believes nothing of the request: `save`
holds it to the page's allow-list, and the file must be one of those in the given folder.
"""

import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from stirwatch.settings.saving import Cause, NotSaved, save

SOCKET_VARIABLE = "STIRWATCH_SAVE_SOCKET"
_MAX_REQUEST_BYTES = 512 * 1024
_PATIENCE_S = 60.0


class _Request(msgspec.Struct, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.-]*\.yaml\Z")]
    revision: str
    changes: dict[str, Any]


class _Answer(msgspec.Struct):
    cause: Cause | None = None
    text: str = ""


def save_through(address: str, path: Path, changes: Mapping[str, Any], revision: str) -> None:
    """As `save`, by asking the helper."""
    try:
        with socket.socket(socket.AF_UNIX) as helper:
            helper.settimeout(_PATIENCE_S)
            helper.connect(address)
            helper.sendall(msgspec.json.encode(_Request(path.name, revision, dict(changes))))
            helper.shutdown(socket.SHUT_WR)
            with helper.makefile("rb") as reply:
                answer = msgspec.json.decode(reply.read(), type=_Answer)
    except (OSError, ValueError):
        raise NotSaved(
            "failed", "The helper that saves gave no answer: see `journalctl -u 'stirwatch-save*'`."
        ) from None
    if answer.cause:
        raise NotSaved(answer.cause, answer.text)


def _answer(folder: Path, data: bytes) -> _Answer:
    try:
        request = msgspec.json.decode(data, type=_Request)
        save(folder / request.name, request.changes, request.revision)
    except NotSaved as error:
        return _Answer(error.cause, str(error))
    except (ValueError, RecursionError) as error:
        return _Answer("invalid", f"Bad request: {error}")
    return _Answer()


if __name__ == "__main__":
    answer = _answer(Path(sys.argv[1]), sys.stdin.buffer.read(_MAX_REQUEST_BYTES))
    sys.stdout.buffer.write(msgspec.json.encode(answer))
