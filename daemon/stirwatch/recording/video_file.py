"""Whole videos, written straight to a file."""

from collections.abc import Iterable
from typing import BinaryIO

from stirwatch.model.video import Picture, Sound
from stirwatch.recording.encoder import Encoder
from stirwatch.recording.mp4 import Mp4


class VideoFile:
    """The caller opens and closes `file`. Pictures are upright, and all of one size."""

    def __init__(self, file: BinaryIO, encoder: Encoder) -> None:
        self._file, self._encoder = file, encoder
        self._mp4: Mp4 | None = None

    def write(self, picture: Picture, offset_s: float, sounds: Iterable[Sound] = ()) -> None:
        self._encoder.load(picture)
        packet = self._encoder.encode(offset_s)
        self._mp4 = self._mp4 or Mp4(packet.stream, packet)
        self._file.write(self._mp4.add([packet], sounds))

    def finish(self) -> None:
        if self._mp4:
            ending = self._mp4.finish()
            self._file.write(ending.tail)
            for position, data in ending.patches:
                self._file.seek(position)
                self._file.write(data)
