import errno
import socket
from pathlib import Path

from stirwatch.errors import StirwatchError

_MODE = 0o660


def bind(path: Path) -> socket.socket:
    """Takes over a dead daemon's socket file, but never a live one's or any other file."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        path.parent.mkdir(mode=0o750, parents=True, exist_ok=True)
        if path.is_socket() and not _is_answered(path):
            path.unlink()
        listener.bind(str(path))
        path.chmod(_MODE)  # nobody can connect before listen()
    except OSError as error:
        listener.close()
        cause = error.strerror or "the path is over the system's limit of 107 bytes"
        if error.errno == errno.EADDRINUSE:
            cause = "another daemon is using it" if path.is_socket() else "it is not a socket"
        raise StirwatchError(f"can't listen on {path}: {cause}; change socket.path") from None
    return listener


def _is_answered(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(str(path)) != errno.ECONNREFUSED
