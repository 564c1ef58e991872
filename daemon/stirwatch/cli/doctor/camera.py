"""Measures the daemon that has the camera. If there is none, it runs one for a moment."""

import asyncio
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from stirwatch.analysis.kernels import ready_kernels
from stirwatch.app import App
from stirwatch.camera.health.view import View
from stirwatch.cli.doctor.finding import Finding
from stirwatch.model.errors import StirwatchError
from stirwatch.model.video import Picture
from stirwatch.outputs.socket.client import ask
from stirwatch.settings.root import Settings
from stirwatch.settings.socket import SocketSettings
from stirwatch.settings.storage import StorageSettings
from stirwatch.settings.web import WebSettings

MEASURE_S = 5.0
SLOW_SHARE = 0.7
HEAVY_LOAD = 0.5  # of one core
RARE_KEYFRAMES_S = 4.5
_LONGEST_START_S = 30.0
_CODECS = {"h264": "H.264", "hevc": "H.265", "mjpeg": "JPEGs", "raw": "raw frames"}

Status = dict[str, Any]


def check_camera(settings: Settings) -> Iterator[Finding]:
    def ask_daemon() -> Status:
        status: Status = ask(settings.socket.path, "status")["status"]
        return status

    try:
        state = ask_daemon()["state"]
    except StirwatchError:
        yield from _try_camera(settings)
        return
    yield Finding("ok", "daemon", f"the daemon is running ({state}), so it is what is measured")
    yield from _judge(settings, *_measure(ask_daemon, lambda: True))


def _try_camera(settings: Settings) -> list[Finding]:
    """The whole way from camera to clip, in a folder of its own, and alerting nobody."""
    with tempfile.TemporaryDirectory(prefix="stirwatch-") as folder:
        app = App(
            Settings(
                **{
                    name: getattr(settings, name)
                    for name in (
                        "source",
                        "analysis",
                        "detection",
                        "events",
                        "privacy",
                        "health",
                        "recording",
                    )
                },
                storage=StorageSettings(dir=Path(folder)),
                socket=SocketSettings(path=Path(folder, "socket")),
                web=WebSettings(enabled=False),
            )
        )
        seen: dict[str, Picture] = {}
        app.analyser.analysed.subscribe(lambda analysis: seen.update(last=analysis.picture))

        async def measure() -> tuple[Status, Status]:
            running = asyncio.create_task(app.run())
            try:
                return await asyncio.to_thread(
                    _measure, lambda: msgspec.to_builtins(app.status()), lambda: not running.done()
                )
            finally:
                app.lifetime.stop()
                await running

        ready_kernels()
        before, after = asyncio.run(measure())
    if app.lifetime.failure:
        return [Finding("problem", "camera", app.lifetime.failure)]
    findings = list(_judge(settings, before, after))
    if seen and View.of(seen["last"]).is_blank:
        cure = "take off the lens cap, or switch on a light"
        findings.append(Finding("warning", "camera", f"the picture is blank: {cure}"))
    return findings


def _measure(status: Callable[[], Status], is_running: Callable[[], bool]) -> tuple[Status, Status]:
    """Two reports, from when the scene has been learnt."""
    deadline_s = time.monotonic() + _LONGEST_START_S
    while (before := status())["state"] in ("starting", "learning"):
        if not is_running() or time.monotonic() > deadline_s:
            break
        time.sleep(0.1)
    if before["state"] in ("watching", "motion"):
        time.sleep(MEASURE_S)
    return before, status()


def _judge(settings: Settings, before: Status, after: Status) -> Iterator[Finding]:
    if not after["armed"]:
        yield Finding("warning", "daemon", "disarmed, so nothing is recorded: run `stirwatch arm`")
    for problem, detail in after["problems"].items():
        yield Finding(
            "problem", "camera" if "camera" in problem else "daemon", f"{problem}: {detail}"
        )
    video, elapsed_s = after["video"], after["uptime_s"] - before["uptime_s"]
    if not (video and video["analysis_size"] and elapsed_s >= MEASURE_S / 2):
        return
    sizes = "{}x{}".format(*video["size"]), "{}x{}".format(*video["analysis_size"])
    text = f"{video['device']} gives {sizes[0]} at {video['fps']} fps, analysed at {sizes[1]}"
    yield Finding("ok", "camera", text)
    source, codec = settings.source, _CODECS[video["codec"]]
    if settings.recording.enabled:
        how = (
            "are encoded in software, during events"
            if video["is_encoded"]
            else "are stored as they come"
        )
        yield Finding("ok", "clips", f"arrive as {codec}, and {how}")
    if source.type in ("picamera", "usb") and 0 < video["fps"] < SLOW_SHARE * source.fps:
        cure = "try more light, a smaller size or a better connection"
        yield Finding("warning", "camera", f"it should give {source.fps:.0f} fps: {cure}")
    if source.type == "url" and video["codec"] in ("h264", "hevc"):
        if not source.analysis_url and video["size"][0] >= 2 * video["analysis_size"][0]:
            cure = "name the camera's sub stream as source.analysis_url, for a fraction of the CPU"
            yield Finding("warning", "camera", f"every frame of {sizes[0]} is decoded: {cure}")
        if video["keyframe_every_s"] > RARE_KEYFRAMES_S:
            cure = "set the camera to 2 s, and switch off H.264+ or the like"
            cause = f"keyframes are {video['keyframe_every_s']:.0f} s apart or more"
            yield Finding("warning", "camera", f"{cause}, so connecting is slow: {cure}")
    load = (after["cpu_s"] - before["cpu_s"]) / elapsed_s
    doing = "during an event" if after["event"] else "with no event"
    text = f"the whole daemon takes {load:.1%} of one core {doing}"
    if load > HEAVY_LOAD:
        yield Finding("warning", "speed", f"{text}: lower the camera's size or rate")
    else:
        yield Finding("ok", "speed", text)
