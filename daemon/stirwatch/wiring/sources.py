"""Chooses the daemon's source, and imports only that one."""

from stirwatch.frames import Source
from stirwatch.hub import Hub
from stirwatch.sources.playback import Playback


def open_source(hub: Hub) -> Source:
    source, analysis = hub.settings.source, hub.settings.analysis
    if source.type == "demo":
        from stirwatch.sources.demo import DemoSource

        return Playback(DemoSource(analysis).frames, hub.lifetime.stopping)
    if source.type == "file" and source.path:
        from stirwatch.sources.file import FileSource

        file = FileSource(source.path, analysis)
        return Playback(file.looped if source.loop else file.frames, hub.lifetime.stopping)
    from stirwatch.wiring.cameras import open_camera

    return open_camera(hub)
