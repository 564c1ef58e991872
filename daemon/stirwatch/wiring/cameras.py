"""Builds the live camera, and watches the pictures of any source."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from stirwatch.analysis import Analysis
from stirwatch.camera_health.monitor import PictureMonitor
from stirwatch.frames import Picture, Source
from stirwatch.hub import Hub
from stirwatch.pictures.export import Exporter
from stirwatch.sources.feed import Camera
from stirwatch.sources.reconnecting import ReconnectingSource


def open_camera(hub: Hub) -> Source:
    return reconnecting(build_camera(hub), hub)


def reconnecting(camera: Camera, hub: Hub) -> Source:
    timeout_s = hub.settings.source.timeout_s
    return ReconnectingSource(camera, timeout_s, hub.problems, hub.stats, hub.lifetime.stopping)


def build_camera(hub: Hub) -> Camera:
    source, analysis = hub.settings.source, hub.settings.analysis
    if source.type == "usb":
        from stirwatch.sources.usb import UsbCamera

        return UsbCamera(source, analysis)
    if source.type == "url":
        from stirwatch.sources.network import NetworkCamera

        return NetworkCamera(source, analysis)
    from stirwatch.sources.picamera.camera import PiCamera

    def stamp(picture: Picture) -> None:
        exporter = Exporter.of(hub.settings)
        exporter.paint(picture, exporter.caption(time.time()))

    return PiCamera(source, analysis, stamp, use_encoder=hub.settings.recording.enabled)


@contextmanager
def watching_camera(hub: Hub) -> Iterator[None]:
    monitor = PictureMonitor(hub.problems)

    def look(analysis: Analysis) -> None:
        seen, health = analysis.observation, hub.settings.health
        if monitor.observe(analysis.picture, seen.offset_s, health, is_quiet=seen.result.quiet):
            hub.relearn.send(None)

    unsubscribe = hub.analysed.subscribe(look)
    try:
        yield
    finally:
        unsubscribe()
