"""Puts right what a crash left: unfinished clips, unannounced files and open events."""

import errno
import logging
import os
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from stirwatch.model.clips import Salvage
from stirwatch.model.records import ClipFailed, MotionEnd, Record, Snapshot
from stirwatch.storage import durable
from stirwatch.storage.browsing import Browser
from stirwatch.storage.catalogue import Catalogue
from stirwatch.storage.layout import MOMENTS, PARTIAL, EventFiles, event_of, final_of, partial_of
from stirwatch.storage.partial_clip import PartialClip

log = logging.getLogger(__name__)

# Files are finished in order, so one that a crash left unannounced belongs to an event near the
# last that has a file. Looking only there keeps the start quick, however much is stored.
_EVENTS_NEARBY = 64
_PARTS_SKIPPED = 8
_NOTHING_STORED = "a crash came before any of it was stored"


class Recovery:
    """Deals with events before `first_seq`. Safe to repeat, once the catalogue has caught up."""

    def __init__(
        self,
        root: Path,
        catalogue: Catalogue,
        first_seq: int,
        salvage: Salvage,
        publish: Callable[[Record], object],
        expects_clips: bool,
    ) -> None:
        self._expects_clips = expects_clips
        self._root, self._catalogue, self._first_seq = root, catalogue, first_seq
        self._salvage, self._publish = salvage, publish
        self._video_until_s: dict[int, float] = {}

    def run(self) -> None:
        unfinished = self._sweep_partial_folder()
        nearby, announced = self._nearby_events({event for event, _ in unfinished})
        for files, offset_s in nearby:
            self._announce_snapshots(files, offset_s, announced)
            unfinished |= {(files.event, path) for path in self._clips(files, announced)}
        for event, path in sorted(unfinished):
            if path in announced:
                (self._root / partial_of(path)).unlink()
            else:
                self._save_clip(event, path)
        self._close_events()

    def _sweep_partial_folder(self) -> set[tuple[int, str]]:
        """Deletes half-written pictures, and returns the clips."""
        clips = set()
        for name in os.listdir(self._root / PARTIAL):  # noqa: PTH208
            path = final_of(name)
            event = event_of(path)
            if event is not None and event < self._first_seq and name.endswith(".part"):
                if path.endswith(".mp4"):
                    clips.add((event, path))
                else:
                    (self._root / PARTIAL / name).unlink()
        return clips

    def _nearby_events(self, others: set[int]) -> tuple[list[tuple[EventFiles, float]], set[str]]:
        with self._catalogue.transaction() as db:
            (last,) = db.execute("SELECT coalesce(max(event), 0) FROM files").fetchone()
            rows = [
                row
                for side in ("id <= ?1 ORDER BY id DESC", "id > ?1 ORDER BY id")
                for row in db.execute(
                    f"SELECT id, time, offset_s FROM events WHERE id < ?2 AND {side} LIMIT ?3",
                    (last, self._first_seq, _EVENTS_NEARBY),
                )
            ]
            announced = {
                path
                for event in others | {row[0] for row in rows}
                for (path,) in db.execute("SELECT path FROM files WHERE event = ?", (event,))
            }
        return [(EventFiles(event, time), offset_s) for event, time, offset_s in rows], announced

    def _announce_snapshots(self, files: EventFiles, offset_s: float, announced: set[str]) -> None:
        for moment in MOMENTS:
            path, mask = files.snapshot(moment), files.mask(moment)
            if path in announced or mask in announced:
                continue
            if (self._root / path).exists() and (self._root / mask).exists():
                durable.sync((self._root / path).parent)
                self._publish(
                    Snapshot(
                        event=files.event,
                        moment=moment,
                        path=path,
                        mask=mask,
                        time=files.time,
                        offset_s=offset_s,
                    )
                )
            else:
                (self._root / mask).unlink(missing_ok=True)

    def _clips(self, files: EventFiles, announced: set[str]) -> list[str]:
        """An event's finished clips that have no record."""
        stem = files.clip(1).removesuffix(".mp4") + "-"
        known = [int(path[len(stem) : -4]) for path in announced if path.startswith(stem)]
        paths = map(files.clip, range(1, max(known, default=1) + _PARTS_SKIPPED))
        return [path for path in paths if path not in announced and (self._root / path).exists()]

    def _save_clip(self, event: int, path: str) -> None:
        clip = PartialClip(self._root / partial_of(path), self._root / path)
        try:
            facts = clip.salvage(self._salvage)
        except OSError as error:
            if error.errno not in (errno.EIO, errno.EACCES):
                raise
            # One bad file must not stop all recording. The next start tries again.
            log.warning("can't salvage %s: %s", path, error.strerror)
            return
        if facts:
            self._video_until_s[event] = facts.start_s + facts.duration_s
            self._publish(clip.record(event, path, facts, interrupted=True))
        else:
            self._publish(ClipFailed(event=event, reason=_NOTHING_STORED))
            self._video_until_s.setdefault(event, 0.0)

    def _close_events(self) -> None:
        with self._catalogue.transaction() as db:
            query = "SELECT id, offset_s FROM events WHERE duration_s IS NULL AND id < ?"
            starts_s = dict(db.execute(query, (self._first_seq,)).fetchall())
        for event in filter(None, map(Browser(self._root).event, starts_s)):
            start_s = starts_s[event.event]
            duration_s = max(0.0, self._video_until_s.get(event.event, start_s) - start_s)
            ended = datetime.fromisoformat(event.time) + timedelta(seconds=duration_s)
            self._publish(
                MotionEnd(
                    event=event.event,
                    reason="interrupted",
                    time=ended.isoformat(timespec="milliseconds"),
                    offset_s=start_s + duration_s,
                    duration_s=round(duration_s, 3),
                    zones=event.zones,
                )
            )
            if self._expects_clips and not event.clips and event.event not in self._video_until_s:
                self._publish(ClipFailed(event=event.event, reason=_NOTHING_STORED))
