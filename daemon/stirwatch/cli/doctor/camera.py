"""Tries the camera, or asks the daemon that has it."""

from collections.abc import Iterator
from contextlib import closing
from threading import Event
from typing import Any

from stirwatch.camera.health.view import View
from stirwatch.camera.opening import build_camera, open_source
from stirwatch.camera.reconnecting import ReconnectingSource
from stirwatch.cli.doctor.finding import Finding
from stirwatch.model.bus import Bus
from stirwatch.model.clock import Clock
from stirwatch.model.errors import SourceError, StirwatchError
from stirwatch.model.problems import Problems
from stirwatch.model.stats import Stats
from stirwatch.model.video import Frame, Source
from stirwatch.outputs.socket.client import ask
from stirwatch.settings.root import Settings

WATCH_S = 2.0
SLOW_SHARE = 0.7


def check_camera(settings: Settings) -> Iterator[Finding]:
    try:
        status = ask(settings.socket.path, "status")["status"]
    except StirwatchError:
        try:
            yield from _try_source(settings)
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


def _try_source(settings: Settings) -> Iterator[Finding]:
    problems = Problems(Bus(settings.camera, Clock()))
    camera = None if settings.source.type in ("file", "demo") else build_camera(lambda: settings)
    parts = problems, Stats(), Event()
    source = (
        ReconnectingSource(camera, settings.source.timeout_s, *parts)
        if camera
        else open_source(lambda: settings, *parts)
    )
    frame, view, fps = _watch(source, problems)
    stream = frame.stream
    name = f"{camera.name} ({camera.granted})" if camera else f"the {settings.source.type}"
    yield Finding(
        "ok",
        "camera",
        f"{name} gives {stream.width}x{stream.height} at {fps:.1f} fps, "
        f"analysed at {stream.analysis_width}x{stream.analysis_height}",
    )
    if settings.recording.enabled:
        how = "arrive as H.264" if stream.has_packets else "are encoded in software, during events"
        yield Finding("ok", "clips", how)
    if fps < SLOW_SHARE * stream.fps:
        cure = "try more light, a smaller size or a better connection"
        yield Finding("warning", "camera", f"it should give {stream.fps:.0f} fps: {cure}")
    if view.is_blank:
        cure = "take off the lens cap, or switch on a light"
        yield Finding("warning", "camera", f"the picture is blank: {cure}")


def _watch(source: Source, problems: Problems) -> tuple[Frame, View, float]:
    """The last frame, its view, and the rate at which frames came."""
    count = 0
    with closing(source.frames()) as items:
        for frame in items:
            if not isinstance(frame, Frame):
                raise SourceError("; ".join(problems.standing().values()))
            view = View.of(frame.analysis())
            if frame.offset_s >= WATCH_S:
                break
            count += 1
        else:
            count -= 1
    assert isinstance(frame, Frame)
    return frame, view, count / frame.offset_s if frame.offset_s else frame.stream.fps
