"""SIGHUP: read the configuration again."""

import logging
from pathlib import Path

from msgspec.structs import replace

from stirwatch.errors import ConfigError
from stirwatch.hub import Hub
from stirwatch.settings.loader import load_settings
from stirwatch.settings.web import WebSettings

RELOADABLE = ("detection", "events", "privacy", "schedule", "hooks")

log = logging.getLogger(__name__)


def reload_settings(hub: Hub, path: Path | None) -> None:
    hub.reloading.send(None)
    try:
        if path:
            _apply(hub, path)
    except ConfigError as error:
        hub.problems.clear("config_refused", "read again")  # so that each refusal is a record
        mistakes = "; ".join(str(error).splitlines())
        hub.problems.report("config_refused", f"the old settings stay in force: {mistakes}")
    hub.reloaded.send(hub.settings)


def _apply(hub: Hub, path: Path) -> None:
    wanted = load_settings(path)
    changes = {name: getattr(wanted, name) for name in RELOADABLE}
    # Only with the address that they were checked against: a password can't be dropped otherwise.
    if _address(wanted.web) == _address(hub.settings.web):
        changes["web"] = wanted.web
    hub.settings = replace(hub.settings, **changes)
    hub.problems.clear("config_refused")
    hub.stats.count("reloads")
    log.info("reloaded %s", path)
    waiting = [
        name
        for name in wanted.__struct_fields__
        if getattr(wanted, name) != getattr(hub.settings, name)
    ]
    if waiting:
        hub.problems.report("restart_needed", f"restart to apply changes to {', '.join(waiting)}")
    else:
        hub.problems.clear("restart_needed")


def _address(web: WebSettings) -> tuple[bool, str, int]:
    return web.enabled, web.host, web.port
