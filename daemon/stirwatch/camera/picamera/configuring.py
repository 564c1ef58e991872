"""Turns the source settings into a picamera2 configuration."""

import logging
from typing import Any, NamedTuple

from stirwatch.camera.picamera.buffers import PACKED_FORMATS, PLANAR_FORMATS
from stirwatch.camera.picamera.sensor_modes import (
    Mode,
    best_mode,
    configured_mode,
    offered_modes,
    shortcomings,
)
from stirwatch.model.errors import SourceError
from stirwatch.settings.analysis import AnalysisSettings
from stirwatch.settings.source import SourceSettings

log = logging.getLogger(__name__)

ANALYSIS_FORMATS = ("YUYV", "YUV420")  # in order of preference
BUFFER_COUNT = 6
# The usual exposure mode stops at 1/15 s, however long a frame is. The long one goes on to 120 ms.
_LONG_EXPOSURE_BELOW_FPS = 15


class Granted(NamedTuple):
    """libcamera may have changed a stream's format and size."""

    streams: dict[str, Any]
    is_rec709: bool
    fps: float
    description: str


def configure(camera: Any, source: SourceSettings, analysis: AnalysisSettings) -> Granted:
    import libcamera

    size, turn = source.size_px(), source.orientation()
    modes = list(offered_modes(camera))
    controls = _controls(source, camera.camera_controls)
    for analysis_format in ANALYSIS_FORMATS:
        wanted = camera.create_video_configuration(
            main={"size": size, "format": "YUV420"},
            lores={
                "size": turn.size_of(*analysis.size_for(*turn.size_of(*size))),
                "format": analysis_format,
            },
            raw=None,  # by default it is allocated, and synchronised with the cache at each frame
            transform=libcamera.Transform(hflip=source.hflip, vflip=source.vflip),
            sensor=_sensor(source, modes),
            controls=controls,
            buffer_count=BUFFER_COUNT,
            queue=False,
        )
        try:
            camera.configure(wanted)
        except RuntimeError:
            continue
        main, lores = (camera.camera_configuration()[name]["format"] for name in ("main", "lores"))
        if main in PLANAR_FORMATS and lores in (*PLANAR_FORMATS, *PACKED_FORMATS):
            return _granted(camera, source, modes)
    raise SourceError(
        f"the camera refuses {size[0]}x{size[1]} with a YUYV or YUV420 analysis stream: choose "
        "source.size and source.sensor_mode from `rpicam-hello --list-cameras`"
    )


def _sensor(source: SourceSettings, modes: list[Mode]) -> dict[str, Any]:
    if chosen := source.sensor():
        return {"output_size": chosen[0], "bit_depth": chosen[1]}
    if not modes:
        return {}
    mode = best_mode(modes, source.size_px(), source.fps)
    return {"output_size": mode.size, "bit_depth": mode.bit_depth}


def _granted(camera: Any, source: SourceSettings, modes: list[Mode]) -> Granted:
    from libcamera import ColorSpace

    streams = camera.camera_configuration()
    main, lores, colours = streams["main"], streams["lores"], streams["colour_space"]
    is_rec709 = colours is not None and colours.ycbcrEncoding == ColorSpace.YcbcrEncoding.Rec709
    fps, about = source.fps, [str(camera.camera_properties.get("Model"))]
    about += [main["format"], f"analysis {lores['format']} with stride {lores['stride']}"]
    if modes:
        mode = configured_mode(camera)
        fps, faults = min(fps, mode.fps), list(shortcomings(mode, modes, main["size"], fps))
        for fault in faults:
            log.warning("%s", fault)
        about += faults or ["sensor mode {}x{}".format(*mode.size)]
    return Granted(streams, is_rec709, fps, ", ".join(about))


def _controls(source: SourceSettings, offered: dict[str, Any]) -> dict[str, Any]:
    from libcamera import controls as known

    controls: dict[str, Any] = {}

    def ask(key: str, control: str, value: object) -> None:
        if control not in offered:
            raise SourceError(f"this camera has no {control} control: remove source.{key}")
        controls[control] = value

    if "FrameDurationLimits" in offered:
        controls["FrameDurationLimits"] = (round(1e6 / source.fps),) * 2
    if "AeExposureMode" in offered and source.fps < _LONG_EXPOSURE_BELOW_FPS:
        controls["AeExposureMode"] = known.AeExposureModeEnum.Long
    if source.autofocus:
        ask("autofocus", "AfMode", known.AfModeEnum.Continuous)
    if source.focus_distance:
        ask("focus_distance", "LensPosition", 1 / source.focus_distance)
    if source.exposure_time_s:
        ask("exposure_time", "ExposureTime", round(source.exposure_time_s * 1e6))
    if source.gain:
        ask("gain", "AnalogueGain", source.gain)
    if source.exposure_compensation:
        ask("exposure_compensation", "ExposureValue", source.exposure_compensation)
    if source.white_balance != "auto":
        ask("white_balance", "AwbMode", getattr(known.AwbModeEnum, source.white_balance.title()))
    if source.colour_gains:
        ask("colour_gains", "ColourGains", source.colour_gains)
    return controls
