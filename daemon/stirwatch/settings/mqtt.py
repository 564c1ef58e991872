from typing import Annotated

from stirwatch.settings.base import Section, about


class MqttSettings(Section):
    """MQTT and Home Assistant. Off unless the section is present."""

    host: Annotated[str, about("The broker's address.")] = "127.0.0.1"
    port: Annotated[int, about("The broker's port.", ge=1, le=65535)] = 1883
