"""Tries the camera, or asks the daemon that has it."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from stirwatch.camera_health.view import View
from stirwatch.control.client import ask
from stirwatch.errors import SourceError, StirwatchError
from stirwatch.frames import Frame, Source
from stirwatch.hub import Hub
from stirwatch.settings.root import Settings
from stirwatch.wiring.cameras import build_camera, reconnecting
from stirwatch.wiring.doctor.finding import Finding
from stirwatch.wiring.sources import open_source

WATCH_S = 2.0
SLOW_SHARE = 0.7


def check_camera(settings: Settings) -> Iterator[Finding]:
    try:
        status = ask(settings.socket.path, "status")["status"]
    except StirwatchError:
        try:
            yield from _try_source(Hub(settings))
        except SourceError as error:
            yield Finding("problem", "camera", str(error))
    else:
        yield from _from_daemon(status)


def _from_daemon(status: dict[str, Any]) -> Iterator[Finding]:
    text = f"the daemon is running ({status['state']}); stop it to have the camera itself tried"
    yield Finding("ok", "daemon", text)
    if status["fps"]:
        yield Finding("ok", "camera", "{}x{} at {} fps".format(*status["size"], status["fps"]))
    if not status["armed"]:
        yield Finding("warning", "daemon", "disarmed, so nothing is recorded: run `stirwatch arm`")
    for problem, detail in status["problems"].items():
        yield Finding("problem", "daemon", f"{problem}: {detail}")


def _try_source(hub: Hub) -> Iterator[Finding]:
    camera = None if hub.settings.source.type in ("file", "demo") else build_camera(hub)
    frame, view, fps = _watch(reconnecting(camera, hub) if camera else open_source(hub), hub)
    stream = frame.stream
    name = f"{camera.name} ({camera.granted})" if camera else f"the {hub.settings.source.type}"
    yield Finding(
        "ok",
        "camera",
        f"{name} gives {stream.width}x{stream.height} at {fps:.1f} fps, "
        f"analysed at {stream.analysis_width}x{stream.analysis_height}",
    )
    if hub.settings.recording.enabled:
        how = "arrive as H.264" if stream.has_packets else "are encoded in software, during events"
        yield Finding("ok", "clips", how)
    if fps < SLOW_SHARE * stream.fps:
        cure = "try more light, a smaller size or a better connection"
        yield Finding("warning", "camera", f"it should give {stream.fps:.0f} fps: {cure}")
    if view.is_blank:
        cure = "take off the lens cap, or switch on a light"
        yield Finding("warning", "camera", f"the picture is blank: {cure}")


def _watch(source: Source, hub: Hub) -> tuple[Frame, View, float]:
    """The last frame, its view, and the rate at which frames came."""
    count = 0
    with closing(source.frames()) as items:
        for frame in items:
            if not isinstance(frame, Frame):
                raise SourceError("; ".join(hub.problems.standing().values()))
            view = View.of(frame.analysis())
            if frame.offset_s >= WATCH_S:
                break
            count += 1
        else:
            count -= 1
    assert isinstance(frame, Frame)
    return frame, view, count / frame.offset_s if frame.offset_s else frame.stream.fps
