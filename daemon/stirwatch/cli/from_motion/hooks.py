"""Motion's commands as hooks."""

import re
from typing import Any

from stirwatch.cli.from_motion.reading import Options

_RECORDS = {
    "on_event_start": "motion_start",
    "on_movie_start": "motion_start",
    "on_event_end": "motion_end",
    "on_picture_save": "snapshot",
    "on_movie_end": "clip",
}
_MOTIONEYE_SENDER = re.compile(r"(?:meyectl\S*|motioneye/\S*)\s.*?(sendmail|sendtelegram|webhook)")


def hooks_section(options: Options, number: int) -> dict[str, Any]:
    hooks, camera_id = {}, options.number("camera_id", 0) or number + 1
    saves_pictures = options.text("picture_output", "off").lower() not in ("off", "")
    for name, record in _RECORDS.items():
        script = _own_part(options, name)
        if not script or (record == "snapshot" and not saves_pictures):
            continue
        known = {
            "%%": "%",
            "%t": str(camera_id),
            "%$": "{camera}",
            "%v": "{event}",
            "%T": "{clock}",
        }
        if record in ("snapshot", "clip"):
            known["%f"] = "{file}"
        pieces = re.split(r"(%.)", script)
        if not set(pieces[1::2]) <= known.keys():
            options.note(name, "left out for its % codes; a hook reads the record on stdin instead")
            continue
        script = "".join(known.get(piece, piece) for piece in pieces)
        # Motion set no time limit, and such commands often upload.
        hooks[name] = {
            "records": [record],
            "command": ["/bin/sh", "-c", script],
            "timeout": "10min",
        }
    if hooks:
        options.note(", ".join(hooks), "now run as the service's user; see docs/hooks.md")
    return hooks


def _own_part(options: Options, name: str) -> str:
    """Without the calls that motionEye adds, which need motionEye."""
    own = []
    for command in re.split(r"(?<!\\);", options.text(name)):
        if sender := _MOTIONEYE_SENDER.search(command):
            options.note(name, f"motionEye's {sender[1]} is left out; see docs/hooks.md")
        elif "relayevent" not in command:
            own.append(command)
    return ";".join(own).strip()
