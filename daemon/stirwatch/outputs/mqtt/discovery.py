"""Home Assistant's device discovery: one payload that describes the camera's entities."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import NamedTuple, get_args

import msgspec

from stirwatch.model.records import Kind
from stirwatch.outputs.mqtt.topics import Topics, zone_ids
from stirwatch.settings.root import Settings


class Sensor(NamedTuple):
    """For motion in a zone, for a kind anywhere, or for a kind in a zone."""

    name: str
    zone: str | None = None
    kind: Kind | None = None


def sensors_of(settings: Settings) -> dict[str, Sensor]:
    """By their keys in the announcement, from which `Topics.sensor` makes their topics."""
    zones = zone_ids(settings.detection.zones).items()
    sensors = {f"zone_{level}": Sensor(f"{zone} motion", zone) for zone, level in zones}
    if settings.objects.folder():
        sensors |= {f"object_{kind}": Sensor(kind.title(), None, kind) for kind in get_args(Kind)}
        sensors |= {
            f"person_{level}": Sensor(f"{zone} person", zone, "person") for zone, level in zones
        }
    return sensors


class _Device(msgspec.Struct):
    serial_number: str = ""


class Announcement(msgspec.Struct):
    """What we read back from a payload that the broker holds."""

    device: _Device
    components: dict[str, dict[str, object]]


def discovery_payload(
    camera: str, topics: Topics, sensors: Mapping[str, Sensor], removed_keys: Iterable[str] = ()
) -> bytes:
    """Home Assistant removes an entity that has only a platform."""
    components = {
        "motion": _binary_sensor(Sensor("Motion"), topics.motion),
        "snapshot": {
            "platform": "image",
            "name": "Last snapshot",
            "image_topic": topics.snapshot,
            "content_type": "image/jpeg",
        },
        "armed": {
            "platform": "switch",
            "name": "Armed",
            "icon": "mdi:shield-home",
            "state_topic": topics.armed,
            "command_topic": topics.set_armed,
        },
        "problem": {
            "platform": "binary_sensor",
            "name": "Problem",
            "device_class": "problem",
            "entity_category": "diagnostic",
            "state_topic": topics.problem,
            "json_attributes_topic": topics.health,
        },
    }
    for key, sensor in sensors.items():
        components[key] = _binary_sensor(sensor, str(topics.sensor(key)))
    for key, component in components.items():
        component["unique_id"] = f"{topics.base}/{key}"
    components |= {key: {"platform": "binary_sensor"} for key in removed_keys}
    software = {"sw_version": version("stirwatch")}
    return msgspec.json.encode(
        {
            "device": {
                "identifiers": [topics.base],
                "name": camera,
                "model": "Stirwatch",
                "serial_number": topics.instance,
                **software,
            },
            "origin": {"name": "Stirwatch", **software},
            "availability_topic": topics.availability,
            "qos": 1,
            "components": components,
        }
    )


def _binary_sensor(sensor: Sensor, topic: str) -> dict[str, str]:
    return {
        "platform": "binary_sensor",
        "name": sensor.name,
        "device_class": "occupancy" if sensor.kind else "motion",
        "state_topic": topic,
    }
