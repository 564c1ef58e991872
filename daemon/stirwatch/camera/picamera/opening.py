"""Finds and opens a Pi camera, or says why it can't."""

import atexit
import os
from pathlib import Path
from typing import Any

from stirwatch.camera import devices
from stirwatch.model.errors import SourceError

DEVICES = Path("/dev")


def import_picamera2() -> Any:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:WARN")
    try:
        import picamera2
    except ImportError as error:
        raise SourceError(
            f"no Pi camera can be opened without picamera2 ({error}): run `sudo apt install "
            "python3-picamera2`, or set source.type to usb or url for another kind of camera"
        ) from None
    except ValueError as error:
        raise SourceError(
            f"picamera2 was built for another numpy ({error}): remove pip's numpy, "
            "or install with deploy/install.sh, which keeps the system's"
        ) from None
    return picamera2


def open_camera(picamera2: Any, number: int) -> Any:
    """Checks first, because a `Picamera2()` that fails hides the cause and leaks descriptors."""
    import libcamera
    from picamera2.dma_heap import DmaHeap

    manager = libcamera.CameraManager.singleton()
    found = picamera2.Picamera2.global_camera_info()
    if number >= len(found):
        raise _not_found(number, found)
    if "/usb" in found[number]["Id"]:
        raise SourceError(f"camera {number} is a USB camera: set source.type to usb")
    camera = manager.cameras[found[number]["Num"]]
    try:
        camera.acquire()
    except RuntimeError:
        raise devices.busy(f"Pi camera {number}", DEVICES.glob("v4l-subdev*")) from None
    camera.release()
    try:
        DmaHeap().close()
    except PermissionError as error:
        raise devices.no_permission(error.filename) from None
    opened = picamera2.Picamera2(number)
    atexit.unregister(opened.close)  # a camera that hangs on closing would stop the process exiting
    return opened


def _not_found(number: int, found: list[dict[str, Any]]) -> SourceError:
    if found:
        choices = ", ".join(f"{index} ({info.get('Model')})" for index, info in enumerate(found))
        return SourceError(f"no camera number {number}: set source.number to {choices}")
    # libcamera passes over, in silence, the devices that it may not open.
    for device in sorted(DEVICES.glob("media[0-9]*")):
        if not os.access(device, os.R_OK | os.W_OK):
            return devices.no_permission(device)
    return SourceError(
        "no camera found: power off and reseat the ribbon cable at both ends, then try "
        "`rpicam-hello --list-cameras`. For another kind of camera, set source.type to usb or url"
    )
