"""Puts right what a crash left: unfinished videos, unannounced files and open events."""

import errno
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from stirwatch.model.clips import ClipFacts, Salvage
from stirwatch.model.records import Activity, ClipFailed, MotionEnd, Record, Snapshot
from stirwatch.storage import durable
from stirwatch.storage.browsing import Browser
from stirwatch.storage.catalogue.catalogue import Catalogue
from stirwatch.storage.drafts import DRAFT_SUFFIX, Drafts
from stirwatch.storage.event_log import REWRITTEN
from stirwatch.storage.layout import PARTIAL, FileName, final_of, parse_name, partial_of
from stirwatch.storage.partial_clip import PartialClip

log = logging.getLogger(__name__)

_NOTHING_STORED = "a crash came before any of it was stored"


class Recovery:
    """Runs before this run's first file. Safe to repeat, once the catalogue has caught up."""

    def __init__(
        self,
        root: Path,
        catalogue: Catalogue,
        drafts: Drafts,
        salvage: Salvage,
        publish: Callable[[Record], object],
    ) -> None:
        self._root, self._catalogue, self._drafts = root, catalogue, drafts
        self._salvage, self._publish = salvage, publish

    def announce_files(self, strays: dict[str, FileName]) -> None:
        """`strays` are the finished files that have no record."""
        unfinished = self._sweep_partial_folder()
        begun = {name.stem for name in unfinished.values()}
        ours = {
            path: name
            for path, name in sorted(strays.items())
            if (name.stem in begun if name.event is None else self._catalogue.knows(name))
        }
        videos = {name: path for path, name in ours.items() if path.endswith(".mp4")}
        pictures = {name: path for path, name in ours.items() if path.endswith(".jpg")}
        masks = {name: path for path, name in ours.items() if path.endswith(".png")}
        for name, path in pictures.items():
            durable.sync((self._root / path).parent)
            if name.event is not None:
                self._announce_snapshot(name.event, name, path, masks.pop(name, ""))
        for path in masks.values():
            self._discard(path)
        for path, name in sorted(unfinished.items()):
            self._save_video(path, name, videos.pop(name, None), pictures.get(name))
        for name, path in videos.items():
            self._save_video(path, name, path, None)

    def close_events(self, before_seq: int, expects_clips: bool) -> None:
        starts_s = self._catalogue.starts_s(self._catalogue.open_events(before_seq))
        for event in filter(None, map(Browser(self._root).event, starts_s)):
            start_s = starts_s[event.event]
            video_s = [part.start_unix_s + part.duration_s for part in event.parts]
            duration_s = max(0.0, max(video_s, default=0.0) - event.start_unix_s)
            ended = datetime.fromisoformat(event.time) + timedelta(seconds=duration_s)
            objects: Any = event.objects
            self._publish(
                MotionEnd(
                    event=event.event,
                    reason="interrupted",
                    time=ended.isoformat(timespec="milliseconds"),
                    offset_s=start_s + duration_s,
                    duration_s=round(duration_s, 3),
                    zones=event.zones,
                    objects=objects,
                )
            )
            if expects_clips and not event.parts and event.clip_failure is None:
                self._publish(ClipFailed(event=event.event, reason=_NOTHING_STORED))

    def _sweep_partial_folder(self) -> dict[str, FileName]:
        """Deletes half-written pictures, and returns the videos that were begun."""
        videos = {}
        self._discard(REWRITTEN)
        for file in (self._root / PARTIAL).iterdir():
            path = final_of(file.name)
            if (name := parse_name(path)) and file.suffix in (".part", DRAFT_SUFFIX):
                if path.endswith(".mp4"):
                    videos[path] = name
                else:
                    self._discard(partial_of(path))
        return videos

    def _announce_snapshot(self, event: int, name: FileName, path: str, mask: str) -> None:
        moment: Any = name.label.rstrip("0123456789")
        stored, offset_s = (
            Browser(self._root).event(event),
            self._catalogue.starts_s([event])[event],
        )
        time = stored.time if stored else name.time
        self._publish(
            Snapshot(event=event, moment=moment, path=path, mask=mask, time=time, offset_s=offset_s)
        )

    def _save_video(
        self, path: str, name: FileName, moved_to: str | None, jpeg: str | None
    ) -> None:
        clip = PartialClip.in_store(self._root, path)
        if moved_to:
            clip = PartialClip(clip.partial, self._root, lambda: moved_to)
        if self._catalogue.has_video(name):  # a power cut can bring back the old name
            self._discard(partial_of(path))
            self._drafts.spend(path)
            return
        try:
            facts = clip.salvage(self._salvage)
        except OSError as error:
            if error.errno not in (errno.EIO, errno.EACCES, errno.EPERM):
                raise
            # One bad file must not stop all recording. The next start tries again.
            log.warning("can't salvage %s: %s", path, error.strerror)
            return
        if record := self._record_of(clip, path, name, facts, jpeg):
            self._publish(record)
        self._drafts.spend(path)

    def _record_of(
        self,
        clip: PartialClip,
        path: str,
        name: FileName,
        facts: ClipFacts | None,
        jpeg: str | None,
    ) -> Record | None:
        draft = self._drafts.read(path, name) if name.event is None else name.event
        if isinstance(draft, Activity):
            draft = replace(draft, snapshot=jpeg)
        if facts:
            return clip.record(draft, facts, interrupted=True)
        if isinstance(draft, int):
            return ClipFailed(event=draft, reason=_NOTHING_STORED)
        return draft if jpeg else None

    def _discard(self, path: str) -> None:
        with suppress(FileNotFoundError, PermissionError):
            (self._root / path).unlink()
