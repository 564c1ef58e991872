"""A lane's cargo: the video of events that are still going on, in pieces that each play alone."""

import os
import time
from dataclasses import dataclass

import av

from stirwatch.model.archive import GrowingClip, Originals
from stirwatch.model.records import MotionEnd, MotionStart, Record
from stirwatch.outputs.backup.excerpt import GrowingFile, write_excerpt
from stirwatch.outputs.backup.lane import Send
from stirwatch.outputs.backup.names import piece_name

# Whoever takes a camera does it soon. Later pieces are longer, since each costs a connection.
SHORTEST_GAP_S, _LONGEST_GAP_S = 4.0, 15.0
_GAP_BY_AGE = 0.2
_LOOK_EVERY_S = 0.25


@dataclass(slots=True)
class _Progress:
    began_s: float
    due_s: float = 0.0
    pieces: int = 0
    sent_bytes: int = 0
    resume_at: int = 0


class EarlyVideo:
    def __init__(self, camera: str, originals: Originals) -> None:
        self._camera, self._originals = camera, originals
        self._open_event: int | None = None
        self._progress: dict[str, _Progress] = {}

    def on_record(self, record: Record) -> None:
        if isinstance(record, MotionStart):
            self._open_event = record.event
        elif isinstance(record, MotionEnd) and record.event == self._open_event:
            self._open_event = None

    def send_next(self, send: Send, *, is_retry: bool) -> float | None:
        clips, now_s = self._originals.growing_clips(), time.monotonic()
        self._progress = {
            clip.path: self._progress.get(clip.path) or _Progress(now_s) for clip in clips
        }
        for clip in clips:
            progress = self._progress[clip.path]
            if now_s >= progress.due_s and clip.whole_bytes > progress.sent_bytes:
                self._send_piece(clip, progress, send)
        return _LOOK_EVERY_S if clips or self._open_event else None

    def _send_piece(self, clip: GrowingClip, progress: _Progress, send: Send) -> None:
        now_s = time.monotonic()
        source = GrowingFile(self._originals, clip)
        with os.fdopen(os.memfd_create("piece"), "w+b") as piece:  # in memory, to spare the card
            try:
                excerpt = write_excerpt(source, progress.resume_at, piece)
            except av.FFmpegError:
                if not source.has_stopped:
                    raise
                return
            if source.has_stopped:  # the whole clip is about to go instead
                return
            if excerpt:
                piece.flush()
                send(piece, piece_name(self._camera, clip.path, progress.pieces + 1), is_new=True)
                progress.pieces += 1
                progress.resume_at = excerpt.last_keyframe
        if not excerpt or excerpt.reaches_end:
            progress.sent_bytes = clip.whole_bytes
        if excerpt and excerpt.reaches_end:
            gap_s = _GAP_BY_AGE * (now_s - progress.began_s)
            progress.due_s = now_s + min(_LONGEST_GAP_S, max(SHORTEST_GAP_S, gap_s))
