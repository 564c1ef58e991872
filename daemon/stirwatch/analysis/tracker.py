"""Keeps the tracks: continues them with each frame's blobs, starts new ones, drops old ones."""

from collections.abc import Sequence

from segcore import Blob
from stirwatch.analysis.judge import Judge
from stirwatch.analysis.matching import claim, is_lost
from stirwatch.analysis.shapes import Shape
from stirwatch.analysis.track import Track
from stirwatch.model.observation import Reason

# These bound the work in a frame, whatever the weather. The largest blobs are the ones kept.
MAX_BLOBS = 24
MAX_TRACKS = 32

_FIXTURE_AFTER_S = 3.0
_CROWD_OF_BLOBS = 10  # among this many, what swells is leaves merging in a gust


class Tracker:
    def __init__(self, width: int, height: int, confirm_s: float) -> None:
        self.judge = Judge(width, height, confirm_s)
        self.tracks: list[Track] = []
        self._width, self._height = width, height
        self._numbered = 0

    def forget(self, now_s: float) -> None:
        self.tracks = []
        self.judge.clutter.forget(now_s)

    def take_fixtures(self, now_s: float) -> set[int]:
        """Stop following what appeared without moving there and has lain still: a lamp's patch.

        Returns its blobs. Whatever is near a mover is spared, since it may be a part of it.
        """
        fixtures = [
            track
            for track in self.tracks
            if not track.has_travelled
            and track.seen_s == now_s
            and now_s - track.stirred_s >= _FIXTURE_AFTER_S
            and not any(
                other.has_travelled and other.whole_shape.gap_px(track.shape) <= 0
                for other in self.tracks
            )
        ]
        for track in fixtures:
            self.tracks.remove(track)
        return {blob for track in fixtures for blob in track.shape.blobs}

    def _note_failure(self, track: Track) -> None:
        """What comes to nothing right beside a mover was a scrap of it, or of its shadow."""
        if not any(
            other is not track
            and other.is_proven
            and other.shape.gap_px(track.shape) < other.whole_shape.length
            for other in self.tracks
        ):
            self.judge.clutter.note(track)

    def update(
        self, blobs: Sequence[Blob], min_area_px: float, now_s: float
    ) -> list[tuple[Track, Reason]]:
        """The tracks seen in this frame, each with its verdict. Blobs come largest first."""
        free = [
            Shape.of(index, blob)
            for index, blob in enumerate(blobs[:MAX_BLOBS])
            if blob.area >= min_area_px
        ]
        crowded = len(free) - sum(track.is_at_rest for track in self.tracks) >= _CROWD_OF_BLOBS
        seen, missed = [], []
        self.tracks.sort(key=lambda track: (not track.confirmed, -track.shape.area))
        for track in self.tracks:
            if pieces := claim(track, free, now_s):
                free = [shape for shape in free if shape not in pieces]
                if not track.follow(Shape.join(pieces), now_s) or (crowded and track.is_erratic):
                    self._note_failure(track)
                    track.start_over()
                seen.append(track)
            elif not is_lost(track, now_s):
                track.misses += 1
                missed.append(track)
            elif not track.is_proven:
                self._note_failure(track)
        for shape in free:
            self._numbered += 1
            seen.append(Track(self._numbered, shape, now_s, self._width, self._height))
        self.tracks = seen + missed[: MAX_TRACKS - len(seen)]
        for track in missed[MAX_TRACKS - len(seen) :]:
            self._note_failure(track)
        return [(track, self.judge.verdict(track, self.tracks)) for track in seen]
