"""Reads the event log: JSON Lines in files that are named after their first `seq`."""

import errno
import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

_NAME = re.compile(r"[0-9]{12}\.jsonl")
_MAX_SEQ = 10**12
UNREADABLE = (errno.EACCES, errno.EPERM, errno.EIO)  # of one file, while the rest may be fine


class _Numbered(msgspec.Struct):
    seq: Annotated[int, msgspec.Meta(ge=0, lt=_MAX_SEQ)]


_decode = msgspec.json.Decoder(_Numbered).decode


def seq_of(line: bytes) -> int | None:
    """None for a line that is torn or damaged."""
    with suppress(ValueError, msgspec.DecodeError, RecursionError):
        return _decode(line.decode()).seq if line.endswith(b"\n") else None
    return None


def log_path(folder: Path, first_seq: int) -> Path:
    return folder / f"{first_seq:012}.jsonl"


def first_seqs(folder: Path) -> list[int]:
    """Of each file, in order."""
    return sorted(int(name[:12]) for name in os.listdir(folder) if _NAME.fullmatch(name))  # noqa: PTH208


def read_lines(
    folder: Path, from_seq: int, on_damage: Callable[[], object] = lambda: None
) -> Iterator[tuple[int, bytes]]:
    """Every whole record from that `seq` on, with its newline. Safe beside the writer.

    `on_damage` is called for each line that is skipped, and for each file that can't be read.
    """
    firsts = first_seqs(folder)
    bounds = list(zip(firsts, [*firsts[1:], _MAX_SEQ], strict=False))
    for first, following in bounds[max(0, bisect_right(firsts, from_seq) - 1) :]:
        try:
            data = log_path(folder, first).read_bytes()
        except FileNotFoundError:
            continue  # retention has just taken it
        except OSError as error:
            if error.errno not in UNREADABLE:
                raise
            on_damage()
            continue
        wanted = []
        for seq, line, _ in lines_backwards(data, on_damage):
            if not first <= seq < following:
                on_damage()
            elif seq < from_seq:
                break
            else:
                wanted.append((seq, line))
        yield from reversed(wanted)


def last_seq(folder: Path) -> int:
    newest = max(first_seqs(folder), default=1)
    return max((seq for seq, _ in read_lines(folder, newest)), default=newest - 1)


def lines_backwards(
    data: bytes, on_damage: Callable[[], object] = lambda: None
) -> Iterator[tuple[int, bytes, int]]:
    """Each whole record's `seq`, line and end, from the last: most readers want few."""
    end = data.rfind(b"\n") + 1  # what follows is torn, or is still being written
    while end:
        start = data.rfind(b"\n", 0, end - 1) + 1
        if (seq := seq_of(data[start:end])) is None:
            on_damage()
        else:
            yield seq, data[start:end], end
        end = start
