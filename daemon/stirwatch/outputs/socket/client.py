"""Asks a running daemon one thing."""

import json
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

from stirwatch.model.errors import StirwatchError

_TIMEOUT_S = 12.0  # longer than the daemon waits for a disk


class RefusalError(StirwatchError):
    """The daemon has answered no."""


def ask(path: Path, cmd: str, **fields: object) -> dict[str, Any]:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_TIMEOUT_S)
            connection.connect(str(path))
            with suppress(BrokenPipeError):  # a daemon that has hung up may have said why
                connection.sendall(json.dumps({"cmd": cmd, **fields}).encode() + b"\n")
            with connection.makefile("rb") as lines:
                replies = (each for each in map(json.loads, lines) if each["type"] == "reply")
                reply: dict[str, Any] = next(replies, {"ok": False, "error": "the daemon hung up"})
    except (FileNotFoundError, ConnectionRefusedError):
        raise StirwatchError(
            f"no daemon is listening on {path}; start it, or give its --config or --socket"
        ) from None
    except PermissionError:
        raise StirwatchError(f"no permission for {path}; use sudo, or join its group") from None
    except OSError as error:
        raise StirwatchError(f"no answer on {path}: {error}") from None
    if not reply["ok"]:
        raise RefusalError(reply["error"])
    return reply
