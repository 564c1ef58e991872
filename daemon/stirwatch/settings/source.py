from pathlib import Path
from typing import Annotated, Literal

from stirwatch.settings.base import Section, SettingError, about


class SourceSettings(Section):
    """Where the pictures come from."""

    type: Annotated[
        Literal["picamera", "usb", "url", "file", "demo"], about("The kind of source.")
    ] = "picamera"
    path: Annotated[
        Path | None, about("For `file`: a video or a folder of images, played in real time.")
    ] = None
    loop: Annotated[bool, about("For `file`: start again at the end, instead of exiting.")] = False

    def __post_init__(self) -> None:
        if self.type == "file" and self.path is None:
            raise SettingError("type", "a file source needs `path`")
        if self.type == "file" and self.path and not self.path.exists():
            raise SettingError("path", f"{self.path} does not exist")
