"""Reads the event log: JSON Lines in segments, each named after its first `seq`."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

_SEGMENT = re.compile(r"[0-9]{12}\.jsonl")


class _Numbered(msgspec.Struct):
    seq: int


_decode = msgspec.json.Decoder(_Numbered).decode


def seq_of(line: bytes) -> int | None:
    """None for a line that is torn or damaged."""
    with suppress(ValueError, msgspec.DecodeError):
        return _decode(line).seq if line.endswith(b"\n") else None
    return None


def segment_path(folder: Path, first_seq: int) -> Path:
    return folder / f"{first_seq:012}.jsonl"


def segments(folder: Path) -> list[int]:
    """The first `seq` of each, in order."""
    return sorted(int(name[:12]) for name in os.listdir(folder) if _SEGMENT.fullmatch(name))  # noqa: PTH208


def read_lines(folder: Path, from_seq: int) -> Iterator[tuple[int, bytes]]:
    """Every whole record from that `seq` on, with its newline. Safe beside the writer."""
    firsts = segments(folder)
    for first in firsts[max(0, bisect_right(firsts, from_seq) - 1) :]:
        try:
            data = segment_path(folder, first).read_bytes()
        except FileNotFoundError:
            continue  # retention has just taken it
        wanted = []
        for seq, line, _ in lines_backwards(data):
            if seq < from_seq:
                break
            wanted.append((seq, line))
        yield from reversed(wanted)


def last_seq(folder: Path) -> int:
    newest = max(segments(folder), default=1)
    return max((seq for seq, _ in read_lines(folder, newest)), default=newest - 1)


def lines_backwards(data: bytes) -> Iterator[tuple[int, bytes, int]]:
    """Each whole record's `seq`, line and end, from the last: most readers want few."""
    end = len(data)
    while end:
        start = data.rfind(b"\n", 0, end - 1) + 1
        if (seq := seq_of(data[start:end])) is not None:
            yield seq, data[start:end], end
        end = start
