"""Home Assistant's device discovery: one payload that describes the camera's entities."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version

import msgspec

from stirwatch.outputs.mqtt.topics import Topics

_ZONE = "zone_"


class _Device(msgspec.Struct):
    serial_number: str = ""


class Announcement(msgspec.Struct):
    """What we read back from a payload that the broker holds."""

    device: _Device
    components: dict[str, dict[str, object]]

    @property
    def zone_ids(self) -> set[str]:
        return {key.removeprefix(_ZONE) for key in self.components if key.startswith(_ZONE)}


def discovery_payload(
    camera: str, topics: Topics, zones: Mapping[str, str], removed_ids: Iterable[str] = ()
) -> bytes:
    """`zones` maps names to ids. Home Assistant removes an entity that has only a platform."""
    components = {
        "motion": _motion_sensor("Motion", topics.motion),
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
    for name, zone_id in zones.items():
        components[_ZONE + zone_id] = _motion_sensor(f"{name} motion", topics.zone(zone_id))
    for key, component in components.items():
        component["unique_id"] = f"{topics.base}/{key}"
    components |= {_ZONE + zone_id: {"platform": "binary_sensor"} for zone_id in removed_ids}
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


def _motion_sensor(name: str, topic: str) -> dict[str, str]:
    return {
        "platform": "binary_sensor",
        "name": name,
        "device_class": "motion",
        "state_topic": topic,
    }
