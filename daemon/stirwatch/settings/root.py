"""The whole configuration file."""

from socket import gethostname
from typing import Annotated

from msgspec import field

from stirwatch.settings.analysis import AnalysisSettings
from stirwatch.settings.backup import BackupSettings
from stirwatch.settings.base import Section, about
from stirwatch.settings.detection import (
    MAX_AREAS,
    AreaSettings,
    DetectionSettings,
    EventSettings,
    Name,
)
from stirwatch.settings.health import HealthSettings
from stirwatch.settings.hooks import HookSettings, check_hook_links, check_hook_zones
from stirwatch.settings.mqtt import MqttSettings
from stirwatch.settings.objects import ObjectSettings
from stirwatch.settings.recording import RecordingSettings
from stirwatch.settings.schedule import ArmedPeriod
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
    detection: DetectionSettings = field(default_factory=DetectionSettings)
    events: EventSettings = field(default_factory=EventSettings)
    objects: ObjectSettings = field(default_factory=ObjectSettings)
    privacy: Annotated[
        dict[Name, AreaSettings],
        about("Areas by name that are blanked everywhere and never watched.", max_length=MAX_AREAS),
    ] = field(default_factory=dict)
    schedule: Annotated[
        tuple[ArmedPeriod, ...],
        about("When the camera is armed; always, if there are no periods.", max_length=64),
    ] = ()
    health: HealthSettings = field(default_factory=HealthSettings)
    storage: StorageSettings = field(default_factory=StorageSettings)
    recording: RecordingSettings = field(default_factory=RecordingSettings)
    backup: BackupSettings = field(default_factory=BackupSettings)
    socket: SocketSettings = field(default_factory=SocketSettings)
    web: WebSettings = field(default_factory=WebSettings)
    mqtt: MqttSettings | None = None
    hooks: Annotated[
        dict[Name, HookSettings],
        about("Commands and URLs to call for records, by name.", max_length=16),
    ] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_hook_zones(self.hooks, self.detection.zones)
        check_hook_links(self.hooks, self.web)
