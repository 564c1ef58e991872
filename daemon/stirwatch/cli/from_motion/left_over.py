"""What to say of the options that were not carried over. Their values may be secret."""

import re

from stirwatch.cli.from_motion.reading import Options

_REASONS = {
    "Stirwatch does this by itself": r"noise_\w+|despeckle\w*|smart_mask_speed|lightswitch\w*"
    r"|minimum_motion_frames|auto_brightness"
    r"|netcam_(keepalive|tolerant_check)|movie_passthrough|watchdog_\w+",
    "systemd and its journal do this": r"daemon|pid_file|process_id_file|log_?\w+|quiet",
    "the page has its own port and password; see docs/web.md": r"(stream|webcontrol|@webcam)_\w+"
    r"|@(admin|normal)_\w+|setup_mode|@lang",
    "clips and snapshots have fixed names and formats": r"(movie|ffmpeg|picture)_\w+|quality"
    r"|snapshot_filename|text_\w+|locate_motion_\w+|@preserve_pictures|@manual_\w+",
    "use a zone; see docs/tuning.md": r"area_detect|on_area_detected",
    "write a hook for the `health` or `motion_start` record; see docs/hooks.md": r"on_\w+",
    "set up `backup`; see docs/backup.md": r"@upload_enabled",
    "events are in the log and `stirwatch events`; see docs/records.md": r"(database|sql)_\w+",
}
_NOT_SETTINGS = r"@(id|enabled|proto|\w+_secret|clean_cloud\w+|network_\w+|upload_(?!enabled)\w+)"
_NO_COUNTERPART = "there is no counterpart"


def left_over_notes(options: Options) -> list[str]:
    names_by_reason: dict[str, list[str]] = {}
    for name in options.left_over():
        if not re.fullmatch(_NOT_SETTINGS, name):
            reason = next(
                (why for why, names in _REASONS.items() if re.fullmatch(names, name)),
                _NO_COUNTERPART,
            )
            shown = name if re.fullmatch(r"@?[a-z_]+", name) else "a line that is no option"
            names_by_reason.setdefault(reason, []).append(shown)
    return [f"{', '.join(dict.fromkeys(names))}: {why}" for why, names in names_by_reason.items()]
