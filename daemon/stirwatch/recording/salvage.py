"""Cuts an unfinished MP4 back to its last whole fragment. Needs no free space."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av

from stirwatch.model.clips import ClipFacts
from stirwatch.recording.mp4 import START_TAG

# Some file systems grow a file before its data is down. Only the last write can be affected.
_FRAGMENTS_CHECKED = 32
_LOST_SECTOR = bytes(512)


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
    file.seek(boxes[0][1])
    has_sound = b"soun" in file.read(boxes[0][2] - boxes[0][1])
    whole = max(0, len(fragments) - _FRAGMENTS_CHECKED)
    for start, end in fragments[whole:]:
        file.seek(start)
        if not _is_whole(file.read(end - start), has_sound):
            break
        whole += 1
    return fragments[whole - 1][1] if whole else 0


def _is_whole(samples: bytes, has_sound: bool) -> bool:
    """Neither video nor sound has the zeros of a lost disk block, and video divides into units."""
    position = 0
    while position < len(samples) and not has_sound:
        if not (length := int.from_bytes(samples[position : position + 4])):
            return False
        position += 4 + length
    return position <= len(samples) and _LOST_SECTOR not in samples and not samples.endswith(b"\0")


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
