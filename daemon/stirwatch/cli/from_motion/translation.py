"""One camera's options as our settings. Where ours keep more of a visit, ours stay."""

import shlex
from pathlib import Path
from typing import Any

from stirwatch.cli.from_motion.areas import ignored_areas, private_areas
from stirwatch.cli.from_motion.hooks import hooks_section
from stirwatch.cli.from_motion.reading import Options
from stirwatch.cli.from_motion.schedule import schedule_section
from stirwatch.cli.from_motion.source import source_section
from stirwatch.cli.options import INSTALLED_CONFIG
from stirwatch.settings import places
from stirwatch.settings.base import HOUR_S
from stirwatch.settings.root import Settings
from stirwatch.settings.units import format_duration, format_size

Values = dict[str, Any]

_OURS = Settings()
_LONGEST_ROLL_S = 60
_FINEST_CRF, _COARSEST_CRF = 22, 40
_OPEN_TO_THE_SERVICE = ("/mnt", "/media", "/srv")


def translate(options: Options, camera: str, instance: str, number: int) -> Values:
    """`instance` is the installer's name for the camera: empty for the first, whose number is 0."""
    suffix = f"-{instance}" if instance else ""
    state, socket = _places(suffix)
    values = {
        "camera": camera,
        "source": source_section(options),
        "detection": _sizes(options) | _filled({"ignore": ignored_areas(options)}),
        "privacy": private_areas(options),
        "events": _events(options),
        "schedule": schedule_section(options),
        "recording": _recording(options),
        "storage": _storage(options, state, suffix),
        "socket": _filled({"path": socket}),
        "web": {"port": _OURS.web.port + number} if number else {},
        "hooks": hooks_section(options, number),
    }
    if options.is_on("pause") or not options.is_on("@motion_detection", True):
        options.note("pause", "detection was off, and here it is on until `stirwatch disarm`")
    if not (options.is_on("stream_localhost", True) & options.is_on("webcontrol_localhost", True)):
        options.note(
            "stream_localhost", "the page stays on loopback until `stirwatch password --network`"
        )
    return _filled(values)


def _filled(values: Values) -> Values:
    return {key: value for key, value in values.items() if value}


def _places(suffix: str) -> tuple[str | None, str | None]:
    """As the installer lays them out, if it has run."""
    if INSTALLED_CONFIG.parent.exists():
        return f"/var/lib/stirwatch{suffix}", f"/run/stirwatch{suffix}/events.sock"
    if suffix:
        return f"{places.state_dir()}{suffix}", f"{places.socket_path().parent}{suffix}/events.sock"
    return None, None


def _sizes(options: Options) -> Values:
    pixels = max(1, options.number("width", 640) * options.number("height", 480))
    least, most = options.number("threshold", 1500), options.number("threshold_maximum", 0)
    sizes = {}
    if not options.is_on("threshold_tune") and "threshold" in options and 0 < least < pixels:
        sizes["min_size"] = f"{100 * least / pixels:.3g}%"
    if 0 <= least < most < pixels:
        sizes["max_size"] = f"{100 * most / pixels:.3g}%"
    return sizes


def _events(options: Options) -> Values:
    events = {}
    if (gap_s := options.number("event_gap", 60)) > 0:
        events["quiet_gap"] = format_duration(min(gap_s, HOUR_S))
    if (length_s := options.number("movie_max_time", 0)) > 0:
        events["max_length"] = format_duration(min(length_s, HOUR_S))
    return events


def _recording(options: Options) -> Values:
    fps = max(1, options.number("framerate", 15))
    recording: Values = {}
    if not options.is_on("movie_output", True):
        recording["enabled"] = False
        options.note("movie_output", "was off, so no clips are recorded: see recording.enabled")
    if options.is_on("emulate_motion") and not recording:
        recording["continuous"] = True
    for theirs, ours in (("pre_capture", "pre_roll"), ("post_capture", "post_roll")):
        if (roll_s := options.number(theirs, 0) / fps) > getattr(_OURS.recording, f"{ours}_s"):
            recording[ours] = format_duration(round(min(roll_s, _LONGEST_ROLL_S), 1))
    if 0 < (quality := options.number("movie_quality", 0)) <= 100:
        # Motion's own sum. motionEye's usual 75 gives 12, whose clips would soon fill the card.
        recording["crf"] = min(max((100 - quality) * 51 // 100, _FINEST_CRF), _COARSEST_CRF)
    if not options.text("text_left") + options.text("text_right", "the time"):
        recording["overlay"] = False
    return recording


def _storage(options: Options, state: str | None, suffix: str) -> Values:
    """Never Motion's own folder, so that neither program deletes the other's footage."""
    theirs = Path(options.text("target_dir"))
    is_share = options.text("@storage_device") == "network-share"  # which motionEye mounts
    if not is_share and any(map(theirs.is_relative_to, _OPEN_TO_THE_SERVICE)):
        state = str(theirs / f"stirwatch{suffix}")
        cure = f"run `sudo install -d -o stirwatch -g stirwatch {shlex.quote(state)}`"
    else:
        cure = f"new footage goes to {state or 'the default storage.dir'}"
    limit = format_size(_OURS.storage.max_size_bytes)
    options.note("target_dir", f"{cure}. Past storage.max_size, {limit}, its oldest is deleted")
    days = options.number("@preserve_movies", 0)
    return _filled({"dir": state, "max_age": f"{days}d" if days > 0 else None})
