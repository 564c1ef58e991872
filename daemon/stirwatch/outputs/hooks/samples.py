"""Made-up records and files, for trying a hook. No real footage is sent."""

import time
from pathlib import Path
from typing import Any

import msgspec

from stirwatch.model.clock import rfc3339
from stirwatch.model.records import Record
from stirwatch.outputs.hooks.filling import Call
from stirwatch.settings.hooks import HookSettings
from stirwatch.settings.root import Settings

_SIZE = 640, 360
_BOX = 0.4, 0.3, 0.2, 0.5
_VIDEO_FPS = 10


def sample_call(record_type: str, hook: HookSettings, settings: Settings, folder: Path) -> Call:
    """One that passes the hook's filters. Its files are written in `folder`."""
    zones = hook.zones[:1] or tuple(settings.detection.zones)[:1] or ("picture",)
    kind = (*hook.objects, "person")[0]
    mover = {"track": 1, "kind": kind, "box": _BOX, "zones": zones}
    now = rfc3339(time.time())
    fields: dict[str, Any] = {  # of every type: each takes its own
        **mover,
        **{"camera": settings.camera, "time": now, "offset_s": 0.0, "event": 0},
        **{"cause": "trigger", "label": "test", "reason": "test", "detail": "test"},
        **{"active": zones, "objects": (kind,), "movers": (mover,), "confidence": 1.0},
        **{"moment": "start", "duration_s": 1.0, "size_bytes": 0, "paths": ()},
        **{"problem": "test", "ok": False, "armed": True, "kept": True, "by": "socket"},
    }
    match record_type:
        case "presence":
            fields["objects"] = {kind: zones}
        case "downtime":
            fields |= {"cause": "stopped", "since": now}
        case "snapshot":
            fields |= {"path": "test.jpg", "mask": "test.png"}
            _card().save(folder / "test.jpg")
            _card().convert("L").save(folder / "test.png")
        case "clip" | "activity" | "segment":
            _write_video(_card(), folder / "test.mp4")
            fields |= {"path": "test.mp4", "size_bytes": (folder / "test.mp4").stat().st_size}
    (shape,) = (
        each for each in Record.__subclasses__() if each.__struct_config__.tag == record_type
    )
    return Call(msgspec.convert(fields, shape), zones, (kind,))


def _card() -> Any:
    from PIL import Image, ImageDraw

    card = Image.new("RGB", _SIZE, "#224466")
    middle = _SIZE[0] / 2, _SIZE[1] / 2
    ImageDraw.Draw(card).text(middle, "A test from Stirwatch", anchor="mm", font_size=40)
    return card


def _write_video(card: Any, path: Path) -> None:
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=_VIDEO_FPS)
        stream.codec_context.width, stream.codec_context.height = _SIZE
        for _ in range(_VIDEO_FPS):
            container.mux(stream.encode(av.VideoFrame.from_image(card)))
        container.mux(stream.encode(None))
