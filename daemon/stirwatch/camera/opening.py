"""Chooses the daemon's source, and imports only that one."""

import threading
import time
from collections.abc import Callable

from stirwatch.camera.feed import Camera
from stirwatch.camera.playback import Playback
from stirwatch.camera.reconnecting import ReconnectingSource
from stirwatch.model.problems import Problems
from stirwatch.model.stats import Stats
from stirwatch.model.video import Picture, Source
from stirwatch.pictures.export import Exporter
from stirwatch.settings.root import Settings


def open_source(
    settings: Callable[[], Settings], problems: Problems, stats: Stats, stopping: threading.Event
) -> Source:
    source, analysis = settings().source, settings().analysis
    if source.type == "demo":
        from stirwatch.camera.demo import DemoSource

        return Playback(DemoSource(analysis).frames, stopping)
    if source.type == "file" and source.path:
        from stirwatch.camera.file import FileSource

        file = FileSource(source.path, analysis)
        return Playback(file.looped if source.loop else file.frames, stopping)
    return ReconnectingSource(build_camera(settings), source.timeout_s, problems, stats, stopping)


def build_camera(settings: Callable[[], Settings]) -> Camera:
    source, analysis = settings().source, settings().analysis
    if source.type == "usb":
        from stirwatch.camera.usb import UsbCamera

        return UsbCamera(source, analysis)
    if source.type == "url":
        from stirwatch.camera.network import NetworkCamera

        return NetworkCamera(source, analysis)
    from stirwatch.camera.picamera.camera import PiCamera

    def stamp(picture: Picture) -> None:
        exporter = Exporter.of(settings())
        exporter.paint(picture, exporter.caption(time.time()))

    return PiCamera(source, analysis, stamp, use_encoder=settings().recording.enabled)
