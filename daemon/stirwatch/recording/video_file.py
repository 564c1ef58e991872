"""A whole video written straight to a file, such as the annotated one from `scan`."""

from typing import BinaryIO

from stirwatch.model.video import Picture, Stream
from stirwatch.recording.encoder import Encoder
from stirwatch.recording.mp4 import Mp4


class VideoFile:
    """The caller opens and closes `file`. Pictures are i420, and all of one size."""

    def __init__(self, file: BinaryIO, stream: Stream, crf: int = 23) -> None:
        self._file = file
        self._stream = stream
        self._encoder = Encoder(stream, crf)
        self._mp4: Mp4 | None = None

    def write(self, picture: Picture, offset_s: float) -> None:
        self._encoder.load(picture)
        packet = self._encoder.encode(offset_s)
        self._mp4 = self._mp4 or Mp4(self._stream, packet)
        self._file.write(self._mp4.add(packet))

    def finish(self) -> None:
        if self._mp4:
            ending = self._mp4.finish()
            self._file.write(ending.tail)
            for position, data in ending.patches:
                self._file.seek(position)
                self._file.write(data)
