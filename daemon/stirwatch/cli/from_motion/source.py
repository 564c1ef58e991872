"""Motion's camera options as a `source` section."""

import re
from typing import Any
from urllib.parse import unquote

from stirwatch.cli.from_motion.reading import Options

_LOWEST_FPS = 5
_PALETTES = {"8": "mjpeg", "15": "yuyv"}


def source_section(options: Options) -> dict[str, Any]:
    """Motion prefers a Pi camera to a network one, and that to a device."""
    device = options.text("video_device", "/dev/video0")
    url = options.text("netcam_url") or options.text("@url")
    scheme, _, path = url.partition("://")
    source: dict[str, Any]
    if options.text("mmalcam_name"):
        source = {"type": "picamera", **_capture(options)}
    elif scheme == "file":
        source = {"type": "file", "path": path, "loop": True}
    elif url and scheme != "v4l2":
        source = _network(options, url)
    else:
        source = {"type": "usb", "path": path or device, **_capture(options), **_format(options)}
        if source["path"] == "/dev/video0":
            options.note("video_device", "if Motion ran under libcamerify, use type: picamera")
    return source | _orientation(options)


def _capture(options: Options) -> dict[str, Any]:
    size = f"{options.number('width', 640)}x{options.number('height', 480)}"
    if (fps := options.number("framerate", 15)) >= _LOWEST_FPS:
        return {"size": size, "fps": fps}
    options.note("framerate", f"not lowered to {fps}: an idle camera is looked at less anyway")
    return {"size": size}


def _format(options: Options) -> dict[str, str]:
    controls = _parameters(options, "video_params")
    palette = controls.pop("palette", None) or options.text("v4l2_palette")
    if controls:
        options.note("video_params", "set the device's controls with v4l2-ctl")
    return {"format": _PALETTES[palette]} if palette in _PALETTES else {}


def _network(options: Options, url: str) -> dict[str, Any]:
    main, login = options.text("netcam_high_url"), options.text("netcam_userpass")
    urls = {"url": main, "analysis_url": url} if main and main != url else {"url": url}
    source = {"type": "url"} | {key: re.sub("^mjpe?g:", "http:", u) for key, u in urls.items()}
    if login:  # it overrides one in the address
        source = {key: re.sub("://[^/]*:.*@", "://", value) for key, value in source.items()}
        # Only its own MJPEG client takes it as it stands; FFmpeg gets it inside the address.
        username, _, password = (
            part if url.startswith("mjp") else unquote(part) for part in login.partition(":")
        )
        source |= {"username": username, "password": password}
    parameters = _parameters(options, "netcam_params")
    transport = parameters.pop("rtsp_transport", "tcp")
    if (transport == "udp" or not options.is_on("netcam_use_tcp", True)) and url[:4] == "rtsp":
        source["transport"] = "udp"
    if parameters.keys() - {"keepalive", "tolerant_check"}:
        options.note("netcam_params", "only rtsp_transport is carried over")
    return source


def _parameters(options: Options, name: str) -> dict[str, str]:
    pairs = (part.partition("=") for part in options.text(name).split(",") if part.strip())
    return {key.strip(' "'): value.strip(' "') for key, _, value in pairs}


def _orientation(options: Options) -> dict[str, Any]:
    # Motion names the axis that it flips about, and we name the direction.
    axis = options.text("flip_axis")[:1]
    hflip, vflip, degrees = axis == "v", axis == "h", options.number("rotate", 0)
    if words := options.text("mmalcam_params").split():
        is_inverted = bool(re.search(r"-rot(ation)? 180\b", " ".join(words)))
        hflip ^= ("-hf" in words or "--hflip" in words) != is_inverted
        vflip ^= ("-vf" in words or "--vflip" in words) != is_inverted
        options.note(
            "mmalcam_params", "only flips and half turns are carried over; see docs/cameras.md"
        )
    degrees = 0 if degrees % 90 else degrees % 360
    turned = {"rotate": degrees, "hflip": hflip, "vflip": vflip}
    return {key: value for key, value in turned.items() if value}
