"""Which changes to the file a running daemon takes up."""

from msgspec.structs import replace

from stirwatch.settings.root import Settings
from stirwatch.settings.web import WebSettings

RELOADABLE = ("detection", "events", "objects", "privacy", "schedule", "recording", "hooks")


def reloaded(running: Settings, wanted: Settings) -> tuple[Settings, list[str]]:
    """The settings to put in force, and the sections whose changes wait for a restart."""
    changes = {name: getattr(wanted, name) for name in RELOADABLE}
    turn = {name: getattr(wanted.source, name) for name in ("rotate", "hflip", "vflip")}
    changes["source"] = replace(running.source, **turn)
    # Only with the address that they were checked against: a password can't be dropped otherwise.
    if _address(wanted.web) == _address(running.web):
        changes["web"] = wanted.web
    settings = replace(running, **changes)
    names = wanted.__struct_fields__
    return settings, [name for name in names if getattr(wanted, name) != getattr(settings, name)]


def _address(web: WebSettings) -> tuple[bool, str, int]:
    return web.enabled, web.host, web.port
