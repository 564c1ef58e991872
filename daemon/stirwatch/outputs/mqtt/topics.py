"""Topic names. Users' names never reach a topic as typed: `/`, `+` and `#` mean something there."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from socket import gethostname

from stirwatch.settings.mqtt import MqttSettings

_SENSOR_TOPICS = {"zone": "zones/{}", "object": "objects/{}", "person": "zones/{}/person"}


class Topics:
    def __init__(self, settings: MqttSettings, camera: str, storage_dir: Path) -> None:
        self.instance = _instance_of(storage_dir)
        # Every Pi is "raspberrypi" until renamed, and one board may run several cameras.
        is_unnamed = camera == gethostname()
        own_id = f"{_plain(camera)}-{self.instance}" if is_unnamed else _level(camera)
        self.id = settings.id or own_id
        self.base = base = f"{settings.prefix}/{self.id}"
        self.availability = f"{base}/availability"
        self.records = f"{base}/records"
        self.motion = f"{base}/motion"
        self.snapshot = f"{base}/snapshot"
        self.armed = f"{base}/armed"
        self.set_armed = f"{base}/armed/set"
        self.problem = f"{base}/problem"
        self.health = f"{base}/health"
        self.discovery = f"{settings.discovery_prefix}/device/{self.id}/config"
        self.home_assistant_status = f"{settings.discovery_prefix}/status"

    def sensor(self, key: str) -> str | None:
        """The state topic of a sensor that comes and goes with the settings, by its key."""
        family, _, level = key.partition("_")
        if family not in _SENSOR_TOPICS or not re.fullmatch(r"[a-z0-9_-]+", level):
            return None
        return f"{self.base}/{_SENSOR_TOPICS[family].format(level)}"


def zone_ids(names: Collection[str]) -> dict[str, str]:
    """Each zone's name in topics, all different."""
    uses = Counter(map(_level, names))
    return {
        name: _level(name) if uses[_level(name)] == 1 else f"{_plain(name)}-{_fingerprint(name)}"
        for name in names
    }


def _level(name: str) -> str:
    """`Front door` gives front_door. A name that loses more than that gains a fingerprint."""
    if re.fullmatch(r"[A-Za-z0-9_-]+( [A-Za-z0-9_-]+)*", name):
        return _plain(name)
    return f"{_plain(name)}-{_fingerprint(name)}".lstrip("-")


def _plain(name: str) -> str:
    return "_".join(re.findall(r"[a-z0-9_-]+", name.lower()))


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]


def _instance_of(storage_dir: Path) -> str:
    """Tells this daemon from every other, and stays the same over restarts."""
    # A Pi's serial number comes first, because a cloned card has the same machine id.
    for source in ("/sys/firmware/devicetree/base/serial-number", "/etc/machine-id"):
        with suppress(OSError):
            return _fingerprint(f"{Path(source).read_bytes()!r} {storage_dir}")
    return _fingerprint(f"{gethostname()} {storage_dir}")
