"""Turns the source settings into a picamera2 configuration."""

from typing import Any

from stirwatch.camera.picamera.buffers import PACKED_FORMATS, PLANAR_FORMATS
from stirwatch.model.errors import SourceError
from stirwatch.settings.analysis import AnalysisSettings
from stirwatch.settings.source import SourceSettings

ANALYSIS_FORMATS = ("YUYV", "YUV420")  # in order of preference
BUFFER_COUNT = 6


def configure(camera: Any, source: SourceSettings, analysis: AnalysisSettings) -> dict[str, Any]:
    """Returns what was granted, which libcamera may have changed in format and in size."""
    import libcamera

    size, turn = source.size_px(), source.orientation()
    controls = _controls(source, camera.camera_controls)
    for analysis_format in ANALYSIS_FORMATS:
        wanted = camera.create_video_configuration(
            main={"size": size, "format": "YUV420"},
            lores={
                "size": turn.size_of(*analysis.size_for(*turn.size_of(*size))),
                "format": analysis_format,
            },
            transform=libcamera.Transform(hflip=source.hflip, vflip=source.vflip),
            sensor=_sensor(source, camera.sensor_resolution),
            controls=controls,
            buffer_count=BUFFER_COUNT,
            queue=False,
        )
        try:
            camera.configure(wanted)
        except RuntimeError:
            continue
        granted: dict[str, Any] = camera.camera_configuration()
        main, lores = granted["main"]["format"], granted["lores"]["format"]
        if main in PLANAR_FORMATS and lores in (*PLANAR_FORMATS, *PACKED_FORMATS):
            return granted
    raise SourceError(
        f"the camera refuses {size[0]}x{size[1]} with a YUYV or YUV420 analysis stream: choose "
        "source.size and source.sensor_mode from `rpicam-hello --list-cameras`"
    )


def _sensor(source: SourceSettings, full_size: tuple[int, int]) -> dict[str, Any]:
    if mode := source.sensor():
        return {"output_size": mode[0], "bit_depth": mode[1]}
    # The binned mode sees the whole field, and better in the dark. Left to itself, picamera2
    # takes the mode nearest in size, which is often a narrow crop.
    binned = (full_size[0] // 2, full_size[1] // 2)
    is_enough = all(side >= wanted for side, wanted in zip(binned, source.size_px(), strict=True))
    return {"output_size": binned} if is_enough else {}


def _controls(source: SourceSettings, offered: dict[str, Any]) -> dict[str, Any]:
    from libcamera import controls as known

    controls: dict[str, Any] = {}

    def ask(key: str, control: str, value: object) -> None:
        if control not in offered:
            raise SourceError(f"this camera has no {control} control: remove source.{key}")
        controls[control] = value

    if "FrameDurationLimits" in offered:
        controls["FrameDurationLimits"] = (round(1e6 / source.fps),) * 2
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
