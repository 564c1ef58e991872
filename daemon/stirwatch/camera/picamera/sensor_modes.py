"""Chooses the sensor's readout. Left to itself, picamera2 takes the mode nearest in size, which is
often a narrow crop: zones and privacy areas would then cover other ground at each size.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

Size: TypeAlias = tuple[int, int]

_PROBE = {"size": (640, 480), "format": "YUV420"}


class Mode(NamedTuple):
    size: Size
    bit_depth: int
    field: Size  # the part of the sensor that it reads, in the sensor's own pixels
    fps: float  # at most

    def seen_width(self, picture: Size) -> int:
        """Of the field, once it is trimmed to the picture's shape."""
        return min(self.field[0], self.field[1] * picture[0] // picture[1])


def configured_mode(camera: Any) -> Mode:
    """libcamera tells a mode's field and rate only by the controls' limits once it is set."""
    sensor, limits = camera.camera_configuration()["sensor"], camera.camera_controls
    *_, width, height = limits["ScalerCrop"][1]
    fps = 1e6 / limits["FrameDurationLimits"][0]
    return Mode(tuple(sensor["output_size"]), sensor["bit_depth"], (width, height), fps)


def offered_modes(camera: Any) -> Iterator[Mode]:
    """Each size at its greatest depth. None unless a Pi's image processor is in use.

    picamera2's `sensor_modes` would allocate four raw pictures for each, up to 74 MB at once.
    """
    import libcamera
    from picamera2.formats import is_raw
    from picamera2.sensor_format import SensorFormat

    is_raw_sensor = "ColorFilterArrangement" in camera.camera_properties
    if not is_raw_sensor or "ScalerCrop" not in camera.camera_controls:
        return
    raw = camera.camera.generate_configuration([libcamera.StreamRole.Raw])
    formats, depths = raw.at(0).formats, dict[Size, int]()
    for pixels in formats.pixel_formats:
        if is_raw(str(pixels)):
            for each in formats.sizes(pixels):
                size = each.width, each.height
                depths[size] = max(depths.get(size, 0), SensorFormat(str(pixels)).bit_depth)
    for size, bit_depth in depths.items():
        sensor = {"output_size": size, "bit_depth": bit_depth}
        probe = camera.create_video_configuration(_PROBE, raw=None, sensor=sensor, buffer_count=1)
        try:
            camera.configure(probe)
        except RuntimeError:
            continue
        yield configured_mode(camera)


def best_mode(modes: list[Mode], picture: Size, fps: float) -> Mode:
    """Fast enough; then the widest view; then enough pixels; then the fewest, which are binned."""

    def merit(mode: Mode) -> tuple[float, ...]:
        seen_px = mode.seen_width(picture)
        detail = min(1.0, seen_px * mode.size[0] / mode.field[0] / picture[0])
        return min(fps, mode.fps), seen_px, detail, -mode.size[0] * mode.size[1]

    return max(modes, key=merit)


def shortcomings(mode: Mode, modes: list[Mode], picture: Size, fps: float) -> Iterator[str]:
    name = "sensor mode {}x{}".format(*mode.size)
    widest_px = max(each.seen_width(picture) for each in modes)
    if (share := mode.seen_width(picture) / widest_px) < 0.99:
        most_fps = max(each.fps for each in modes if each.seen_width(picture) == widest_px)
        yield (
            f"{name} sees only the middle {share:.0%} of the width, so check zones and privacy "
            f"areas; all of it needs source.fps up to {int(most_fps)}, and no source.sensor_mode"
        )
    if mode.fps < fps:
        yield f"{name} gives only {mode.fps:.1f} frames a second"
