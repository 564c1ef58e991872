"""One span's coded video, held until it is surely wanted, and then stored as one or more files."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from stirwatch.model.clips import ClipOutput, ClipStore, Subject
from stirwatch.model.video import Packet, Sound, Stream
from stirwatch.recording.mp4 import FRAGMENT_S, Mp4
from stirwatch.settings.base import MB

MAX_HELD_BYTES = 16 * MB
_LONGEST_REPEAT_S = 30.0  # of video kept to begin again with, should storage fail
_NO_ROOM = "storage could take no more"


class Run(NamedTuple):
    """A frame, and the B-frames that follow it and are shown before it. Video is cut only here."""

    stream: Stream  # as it is to be stored
    packets: list[Packet]
    dropped_before: int = 0

    @property
    def offset_s(self) -> float:
        return self.packets[0].offset_s

    @property
    def is_keyframe(self) -> bool:
        return self.packets[0].keyframe

    @property
    def size_bytes(self) -> int:
        return sum(len(packet.data) for packet in self.packets if isinstance(packet.data, bytes))


class _File:
    def __init__(self, first: Run, mp4: Mp4, output: ClipOutput) -> None:
        self.first, self.mp4, self.output = first, mp4, output
        self.frames_dropped = 0


class ClipWriter:
    """A new file begins when the stream changes, storage fails, or the last is large or long."""

    def __init__(
        self, store: ClipStore, count_drops: Callable[[int], None], part_s: float = math.inf
    ) -> None:
        self._store, self._count_drops, self._part_s = store, count_drops, part_s
        self._held: deque[Run] = deque()
        self._held_bytes = 0
        self._sounds: deque[Sound] = deque()
        self._recent: deque[Run] = deque()  # stored, but perhaps not yet safely
        self._stored_s = self._resume_at_s = -math.inf
        self._file: _File | None = None
        self._hindrance: str | None = "the camera gave no video"  # why some is not in a file

    def add(self, run: Run) -> None:
        self._held.append(run)
        self._held_bytes += run.size_bytes

    def add_sounds(self, sounds: Iterable[Sound]) -> None:
        self._sounds += sounds

    def store(self, subject_at: Callable[[float], Subject] | None, until_s: float) -> None:
        """Through the first frame at or after that time, and further if too much is held."""
        while (
            subject_at
            and self._held
            and (self._stored_s < until_s - 1e-6 or self._held_bytes > MAX_HELD_BYTES)
        ):
            if not self._store_next(subject_at):
                break
        while self._held_bytes > MAX_HELD_BYTES:
            self._count_drops(len(self._pop().packets))
            while self._held and not self._held[0].is_keyframe:
                self._count_drops(len(self._pop().packets))
        while (
            self._sounds
            and self._held
            and not self._file
            and self._sounds[0].offset_s < self._held[0].offset_s
        ):
            self._sounds.popleft()

    def cut(self, frames_dropped: int = 0) -> None:
        """Finishes the open file."""
        if file := self._file:
            self._file = None
            self._recent.clear()
            file.output.finish(file.mp4.finish(file.frames_dropped + frames_dropped))

    def finish(self, subject: Subject | None, frames_dropped: int = 0) -> None:
        if frames_dropped:
            self._count_drops(frames_dropped)
        self.cut(frames_dropped)
        if subject is not None and self._hindrance:
            self._store.clip_failed(subject, self._hindrance)

    def _store_next(self, subject_at: Callable[[float], Subject]) -> bool:
        """False if it has to wait for storage."""
        run, file = self._held[0], self._file
        if file and run.stream is not file.first.stream:
            self.cut()
        elif (
            file
            and run.is_keyframe
            and (file.output.is_large or run.offset_s - file.first.offset_s >= self._part_s)
        ):
            if len(run.packets) > 1 and not self._write(
                file, run
            ):  # its B-frames need the old file
                return False
            self.cut()
        if not self._file:
            if not self._store.takes_clips:
                self._hindrance = _NO_ROOM
                return False
            if run.is_keyframe and run.offset_s >= self._resume_at_s:
                self._file = self._begin(run, subject_at)
        self._pop()
        self._stored_s = run.offset_s
        if not self._file:
            return True
        self._remember(run)
        return self._write(self._file, run)

    def _begin(self, run: Run, subject_at: Callable[[float], Subject]) -> _File | None:
        try:
            mp4 = Mp4(run.stream, run.packets[0])
        except ValueError as error:
            self._hindrance = f"the camera's video is damaged: {error}"
            return None
        self._hindrance = None
        return _File(run, mp4, self._store.open_clip(subject_at(run.offset_s)))

    def _write(self, file: _File, run: Run) -> bool:
        if run.dropped_before and run is not file.first:
            file.frames_dropped += run.dropped_before
            self._count_drops(run.dropped_before)
        fragment = file.mp4.add(run.packets, self._sounds_until(run.offset_s), run.dropped_before)
        if not fragment or file.output.append(fragment):
            return True
        # Storage closes the file with what it has. The next one begins a little before that.
        file.mp4.finish()
        self._file, self._hindrance, self._stored_s = None, _NO_ROOM, -math.inf
        if self._part_s < math.inf:  # continuous video gives way, and tries again later
            self._recent.clear()
            self._resume_at_s = run.offset_s + self._part_s / 4
        self._held.extendleft(reversed(self._recent))
        self._held_bytes += sum(each.size_bytes for each in self._recent)
        self._recent.clear()
        return False

    def _remember(self, run: Run) -> None:
        if run.is_keyframe:
            safe_s = run.offset_s - 2 * FRAGMENT_S
            keep_from_s = max(
                (
                    each.offset_s
                    for each in self._recent
                    if each.is_keyframe and each.offset_s <= safe_s
                ),
                default=-math.inf,
            )
            while self._recent and self._recent[0].offset_s < keep_from_s:
                self._recent.popleft()
        if run.is_keyframe or (
            self._recent and run.offset_s - self._recent[0].offset_s < _LONGEST_REPEAT_S
        ):
            self._recent.append(run)
        else:
            self._recent.clear()

    def _sounds_until(self, offset_s: float) -> Iterator[Sound]:
        while self._sounds and self._sounds[0].offset_s <= offset_s:
            yield self._sounds.popleft()

    def _pop(self) -> Run:
        run = self._held.popleft()
        self._held_bytes -= run.size_bytes
        return run
