"""Cuts an unfinished MP4 back to its last whole fragment. Needs no free space."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av

from stirwatch.model.clips import ClipFacts
from stirwatch.recording.h264 import is_whole
from stirwatch.recording.mp4 import START_TAG

# Some file systems grow a file before its data is down. Only the last write can be affected.
_FRAGMENTS_CHECKED = 32


def salvage(path: Path) -> ClipFacts | None:
    with path.open("rb") as file:
        intact_bytes = _intact_bytes(file)
    if not intact_bytes:
        return None
    os.truncate(path, intact_bytes)
    try:
        with av.open(str(path), "r", format="mp4") as container:
            video = container.streams.video[0]
            shown_s = [
                (packet.pts * packet.time_base, (packet.duration or 0) * packet.time_base)
                for packet in container.demux(video)
                if packet.pts is not None
            ]
            start_s = float(container.metadata["comment"].removeprefix(START_TAG))
            return ClipFacts(start_s, float(sum(max(shown_s)) - min(shown_s)[0]))
    except (av.FFmpegError, LookupError, ValueError):
        return None


def _intact_bytes(file: BinaryIO) -> int:
    boxes = [box for box in _boxes(file) if box[0] in (b"moov", b"mdat")]
    if [kind for kind, _, _ in boxes] == [b"mdat", b"moov"]:
        return boxes[-1][2]  # it had been finished
    fragments = [(start, end) for kind, start, end in boxes if kind == b"mdat"]
    if not boxes or boxes[0][0] != b"moov":
        return 0
    whole = max(0, len(fragments) - _FRAGMENTS_CHECKED)
    for start, end in fragments[whole:]:
        file.seek(start)
        if not is_whole(file.read(end - start)):
            break
        whole += 1
    return fragments[whole - 1][1] if whole else 0


def _boxes(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """The kind, start of content and end of each top-level box that is all there."""
    size_bytes, position = os.fstat(file.fileno()).st_size, 0
    while True:
        file.seek(position)
        header = file.read(8)
        end = position + int.from_bytes(header[:4])
        if not position + 8 <= end <= size_bytes:
            return
        yield header[4:], position + 8, end
        position = end
