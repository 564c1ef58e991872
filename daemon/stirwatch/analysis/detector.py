"""Runs the segmenter, the tracker and the zones on each frame."""

from msgspec.structs import replace

from segcore import Result, Segmenter, Settings
from stirwatch.analysis.judge import NOTHING_LEVEL, is_doubtful, is_faint, judge
from stirwatch.analysis.track import Track
from stirwatch.analysis.tracker import Tracker
from stirwatch.analysis.zones import Zone, ZoneMap, sensitivity_map
from stirwatch.model.observation import NEARNESS, Observation, Reason, Sighting, ZoneActivity
from stirwatch.model.records import Kind
from stirwatch.model.video import Picture
from stirwatch.settings.root import Settings as RootSettings

HINDSIGHT_S = 3.0  # how much of a track's past counts, beyond `confirm`, when it is confirmed

# Smaller blobs are followed too: they may be pieces of something, or something far off.
_FOLLOWED_OF_MIN_SIZE = 0.25
_FIXTURE_AFTER_S = 3.0, 10.0  # the second for what may yet be somebody faint or slow
_nearness = NEARNESS.__getitem__


class Detector:
    def __init__(self, settings: RootSettings, width: int, height: int) -> None:
        self.size = width, height
        self.tracker = Tracker(width, height, settings.events)
        self._model: tuple[int, float] | None = None
        self._looked_s: float | None = None
        self._doubtful: dict[int, tuple[float, Sighting]] = {}  # by track: when, and as what
        self._named: list[Sighting] = []  # doubtful tracks that turned out to be people
        self.reconfigure(settings)

    def reconfigure(self, settings: RootSettings) -> None:
        """The background is kept unless `clusters` or `absorb_after` change."""
        detection = settings.detection
        model = detection.clusters, detection.absorb_after_s
        if model != self._model:
            self._model = model
            own = Settings(detection.sensitivity, clusters=model[0], absorb_after_s=model[1])
            self.segmenter = Segmenter(*self.size, settings.analysis.fps, own)
        hidden = [area.points for area in settings.privacy.values()]
        self.segmenter.set_sensitivity(sensitivity_map(detection, hidden, *self.size))
        self.tracker.reconfigure(settings.events)
        self._sensitivity, self._confirm_s = detection.sensitivity, settings.events.confirm_s
        self._zones = ZoneMap(detection, *self.size)
        self._idle = {
            reason: tuple(
                ZoneActivity(zone.name, 0.0, zone.min_size, reason) for zone in self._zones.zones
            )
            for reason in (Reason.QUIET, Reason.LEARNING, Reason.LIGHT)
        }

    def reset(self) -> None:
        """Forget the background and the tracks, as after a camera outage."""
        self.segmenter.reset()  # the tracks go while it learns

    def note_kind(self, number: int, kind: Kind) -> None:
        for track in self.tracker.tracks:
            if track.number == number:
                track.kind = kind
        # The label takes a moment, in which a runner may have gone.
        if kind == "person" and number in self._doubtful:
            seen_s, sighting = self._doubtful.pop(number)
            if seen_s - sighting.began_s >= self._confirm_s:
                self._named.append(replace(sighting, kind=kind, reason=Reason.MOTION))

    def process(
        self,
        picture: Picture,
        offset_s: float,
        exposure: float | None = None,
        only_if_quiet: bool = False,
    ) -> Observation | None:
        """With `only_if_quiet`, a picture in which anything has changed gives None, unlearnt."""
        apply = self.segmenter.apply_if_quiet if only_if_quiet else self.segmenter.apply
        result = apply(picture.pixels, picture.layout, exposure, elapsed_s=self._since(offset_s))
        if result is None:
            return None
        self._looked_s = offset_s
        return self.observe(result, offset_s)

    def preview(self, picture: Picture, offset_s: float, exposure: float | None) -> Result:
        """The picture's mask, with nothing learnt or tracked."""
        elapsed_s = self._since(offset_s)
        return self.segmenter.preview(picture.pixels, picture.layout, exposure, elapsed_s=elapsed_s)

    def observe(self, result: Result, offset_s: float) -> Observation:
        tracker = self.tracker
        if result.learning:
            tracker.forget()
            backdrop = Reason.LEARNING
        else:
            backdrop = Reason.LIGHT if result.relit else Reason.QUIET
        if result.learning or not (result.blobs or tracker.tracks or self._named):
            return Observation(offset_s, result, (), self._idle[backdrop], backdrop, 0.0)

        picture_px = self.size[0] * self.size[1]
        followed_px = _FOLLOWED_OF_MIN_SIZE * self._zones.min_size * picture_px
        seen = tracker.update(result, followed_px, offset_s)
        located = self._zones.locate(result, [track.shape.blobs for track in seen])
        activities = {zone.name: zone for zone in self._idle[backdrop]}
        visitors = [track for track in tracker.tracks if track.is_visitor]
        sightings = [
            self._sight(track, zones, activities, visitors)
            for track, zones in zip(seen, located, strict=True)
        ]
        if self._named:
            named, self._named = {each.track: each for each in self._named}, []
            sightings = [*(s for s in sightings if s.track not in named), *named.values()]
        self._learn_fixtures(result, seen, offset_s)
        return Observation(
            offset_s,
            result,
            tuple(sightings),
            tuple(activities.values()),
            max((backdrop, *[sighting.reason for sighting in sightings]), key=_nearness),
            result.blobs[0].area / picture_px if result.blobs else 0.0,
            min([track.began_s for track in tracker.tracks], default=offset_s),
            tuple([track.number for track in visitors if track.seen_s < offset_s]),
        )

    def _since(self, offset_s: float) -> float | None:
        return None if self._looked_s is None else max(0.0, offset_s - self._looked_s)

    def _learn_fixtures(self, result: Result, seen: list[Track], now_s: float) -> None:
        """What appeared, never looked like a visitor and lies still is a lamp's patch."""
        tracks = self.tracker.tracks
        for track in seen:
            if now_s - track.stirred_s >= _FIXTURE_AFTER_S[track.score > NOTHING_LEVEL] and not any(
                t.has_visited and (t is track or t.is_beside(track.shape)) for t in tracks
            ):
                tracks.remove(track)
                self.segmenter.absorb(result, track.shape.blobs)

    def _sight(
        self,
        track: Track,
        zones: list[Zone],
        activities: dict[str, ZoneActivity],
        visitors: list[Track],
    ) -> Sighting:
        """Judge a track by the zones that it is in, and count it in their activity."""
        shape, (width, height), now_s = track.shape, self.size, track.seen_s
        sensitivity = max([zone.sensitivity for zone in zones], default=self._sensitivity)
        was_unsure = not track.is_visitor
        verdict = judge(track, sensitivity, self._confirm_s, visitors)
        area = shape.area / (width * height)
        # The scraps of somebody who stands are as large as that somebody.
        size = (track.body.area if track.is_visitor else shape.area) / (width * height)
        names, reasons = [], []
        for zone in zones:
            if size < zone.min_size:
                reason = Reason.FAINT if is_faint(track) and was_unsure else Reason.TOO_SMALL
            elif size > zone.max_size:
                reason = Reason.TOO_LARGE
            else:
                reason = verdict
                names.append(zone.name)
            reasons.append(reason)
            so_far = activities[zone.name]
            activities[zone.name] = ZoneActivity(
                zone.name,
                max(area, so_far.activity),
                zone.min_size,
                max(reason, so_far.reason, key=_nearness),
            )
        if was_unsure:
            # A car can be through a small zone before it is confirmed.
            track.zones_passed.update(dict.fromkeys(names, now_s))
            if track.is_visitor:
                names = [z for z, at_s in track.zones_passed.items() if now_s - at_s < HINDSIGHT_S]
                reasons += [verdict] * len(names)
        box = shape.left, shape.top, shape.right - shape.left, shape.bottom - shape.top
        sighting = Sighting(
            track.number,
            (box[0] / width, box[1] / height, box[2] / width, box[3] / height),
            (shape.x / width, shape.y / height),
            area,
            tuple(names),
            max(reasons, key=_nearness, default=Reason.OUTSIDE_ZONES),
            track.began_s,
            track.path,
            track.score,
            bool(names) and (track.is_visitor or is_doubtful(track)),
            track.kind,
        )
        if sighting.is_candidate and not track.is_visitor:
            recent = self._doubtful.items()
            self._doubtful = {n: each for n, each in recent if now_s - each[0] < 2 * HINDSIGHT_S}
            self._doubtful[track.number] = now_s, sighting
        elif not was_unsure:
            self._doubtful.pop(track.number, None)
        return sighting
