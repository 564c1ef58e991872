"""The whole configuration file."""

from socket import gethostname
from typing import Annotated

from msgspec import field

from stirwatch.settings.analysis import AnalysisSettings
from stirwatch.settings.base import Section, about
from stirwatch.settings.mqtt import MqttSettings
from stirwatch.settings.recording import RecordingSettings
from stirwatch.settings.socket import SocketSettings
from stirwatch.settings.source import SourceSettings
from stirwatch.settings.storage import StorageSettings
from stirwatch.settings.web import WebSettings


class Settings(Section):
    """Stirwatch's configuration. Every key has a default."""

    camera: Annotated[
        str,
        about(
            "The camera's name in records.", default="the host name", min_length=1, max_length=64
        ),
    ] = field(default_factory=gethostname)
    source: SourceSettings = field(default_factory=SourceSettings)
    analysis: AnalysisSettings = field(default_factory=AnalysisSettings)
    storage: StorageSettings = field(default_factory=StorageSettings)
    recording: RecordingSettings = field(default_factory=RecordingSettings)
    socket: SocketSettings = field(default_factory=SocketSettings)
    web: WebSettings = field(default_factory=WebSettings)
    mqtt: MqttSettings | None = None
