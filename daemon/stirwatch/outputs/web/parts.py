"""Everything that needs aiohttp. The listener imports it at the first visit, off the loop."""

from stirwatch.outputs.web.access import Access
from stirwatch.outputs.web.api import Api
from stirwatch.outputs.web.cameras import Cameras
from stirwatch.outputs.web.files import Files
from stirwatch.outputs.web.live import Live
from stirwatch.outputs.web.metrics import Metrics
from stirwatch.outputs.web.playable import PlayableCopies
from stirwatch.outputs.web.review import Review
from stirwatch.outputs.web.server import Routed, application, serve
from stirwatch.outputs.web.settings_api import SettingsApi

__all__ = [
    "Access",
    "Api",
    "Cameras",
    "Files",
    "Live",
    "Metrics",
    "PlayableCopies",
    "Review",
    "Routed",
    "SettingsApi",
    "application",
    "serve",
]
