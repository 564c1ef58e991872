import re
from pathlib import Path
from typing import Annotated

from stirwatch.settings.base import Section, SettingError, about


class MqttSettings(Section):
    """MQTT and Home Assistant. Off unless the section is present."""

    host: Annotated[str, about("The broker's name or address.", min_length=1)] = "127.0.0.1"
    port: Annotated[
        int | None, about("The broker's port.", default="1883, or 8883 with tls", ge=1, le=65535)
    ] = None
    username: Annotated[str | None, about("The user to log in as.")] = None
    password: Annotated[str | None, about("That user's password.")] = None
    tls: Annotated[bool, about("Encrypt, and check the broker's certificate.")] = False
    ca_file: Annotated[
        Path | None, about("The authority that signed that certificate.", default="the system's")
    ] = None
    id: Annotated[
        str | None,
        about("This camera's name in topics.", default="made from `camera`", max_length=64),
    ] = None
    prefix: Annotated[str, about("Topics begin with PREFIX/ID/.", max_length=200)] = "stirwatch"
    home_assistant: Annotated[bool, about("Announce the camera to Home Assistant.")] = True
    discovery_prefix: Annotated[
        str, about("Home Assistant's discovery prefix.", max_length=200)
    ] = "homeassistant"
    backlog: Annotated[
        int, about("Records kept while the broker is away; the oldest go first.", ge=1, le=10_000)
    ] = 1000

    def __post_init__(self) -> None:
        if not re.fullmatch(r"([\w-]{1,63}\.?)++|[0-9a-fA-F]*:[0-9a-fA-F]*:[\w:.%]*", self.host):
            raise SettingError("host", "give only a name or address; `port` and `tls` are separate")
        if self.password is not None and self.username is None:
            raise SettingError("password", "a password needs a `username`")
        if self.ca_file and not self.tls:
            raise SettingError("ca_file", "this has no effect without `tls: true`")
        if self.ca_file and not self.ca_file.is_file():
            raise SettingError("ca_file", f"{self.ca_file} does not exist")
        if self.id is not None and not re.fullmatch(r"[A-Za-z0-9_-]+", self.id):
            raise SettingError("id", "use only letters, digits, _ and -")
        for key in ("prefix", "discovery_prefix"):
            topic = getattr(self, key)
            if not topic.isprintable() or not re.fullmatch(r"[^/+#$]+(/[^/+#$]+)*", topic):
                raise SettingError(key, "write a topic like home/cameras: no +, #, $ or outer /")

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)
