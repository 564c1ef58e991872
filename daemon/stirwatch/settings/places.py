"""Default folders: systemd's, else the installed service's where usable, else the user's own."""

import os
from pathlib import Path


def state_dir() -> Path:
    own = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "stirwatch"
    return _first_usable("STATE_DIRECTORY", Path("/var/lib/stirwatch"), own)


def socket_path() -> Path:
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    own = Path(runtime) / "stirwatch" if runtime else state_dir()
    return _first_usable("RUNTIME_DIRECTORY", Path("/run/stirwatch"), own) / "events.sock"


def _first_usable(variable: str, system: Path, own: Path) -> Path:
    if given := os.environ.get(variable):
        return Path(given.split(":")[0])
    return system if os.access(system if system.exists() else system.parent, os.W_OK) else own
