"""Runs the segmenter, the tracker and the zones on each frame."""

from collections.abc import Sequence
from typing import Self

from segcore import Frame, Layout, Result, Segmenter, Settings
from stirwatch.analysis.track import Track
from stirwatch.analysis.tracker import Tracker
from stirwatch.analysis.zones import Zone, ZoneMap, sensitivity_map
from stirwatch.model.observation import NEARNESS, Observation, Reason, Sighting, ZoneActivity
from stirwatch.model.polygons import Points
from stirwatch.model.records import Kind
from stirwatch.settings.detection import DetectionSettings, EventSettings
from stirwatch.settings.root import Settings as RootSettings

# Smaller blobs are followed too: they may be pieces of something, or something far off.
_FOLLOWED_OF_MIN_SIZE = 0.25
_DEFAULT_CONFIRM_S = EventSettings().confirm_s


class Detector:
    def __init__(
        self,
        settings: DetectionSettings,
        width: int,
        height: int,
        fps: float,
        *,
        confirm_s: float = _DEFAULT_CONFIRM_S,
        hidden: Sequence[Points] = (),
    ) -> None:
        """`hidden` polygons, the privacy zones, are ignored like those in the settings."""
        self._width, self._height, self._fps = width, height, fps
        self.size = width, height
        self._looked_s = 0.0
        self._tracker = Tracker(width, height, confirm_s)
        self._model: tuple[int, float] | None = None
        self.reconfigure(settings, confirm_s=confirm_s, hidden=hidden)

    @classmethod
    def for_size(cls, settings: RootSettings, width: int, height: int) -> Self:
        return cls(
            settings.detection,
            width,
            height,
            settings.analysis.fps,
            confirm_s=settings.events.confirm_s,
            hidden=[area.points for area in settings.privacy.values()],
        )

    def reconfigure_from(self, settings: RootSettings) -> None:
        hidden = [area.points for area in settings.privacy.values()]
        self.reconfigure(settings.detection, confirm_s=settings.events.confirm_s, hidden=hidden)

    def note_kind(self, number: int, kind: Kind) -> None:
        for track in self._tracker.tracks:
            if track.number == number:
                track.kind = kind

    def reconfigure(
        self,
        settings: DetectionSettings,
        *,
        confirm_s: float = _DEFAULT_CONFIRM_S,
        hidden: Sequence[Points] = (),
    ) -> None:
        """Apply new settings. The background is kept unless `clusters` or `absorb_after` change."""
        model = settings.clusters, settings.absorb_after_s
        if model != self._model:
            self._model = model
            self.segmenter = Segmenter(
                self._width,
                self._height,
                self._fps,
                Settings(settings.sensitivity, clusters=model[0], absorb_after_s=model[1]),
            )
        self.segmenter.set_sensitivity(sensitivity_map(settings, hidden, self._width, self._height))
        self._tracker.judge.confirm_s = confirm_s
        self._zones = ZoneMap(settings, self._width, self._height)
        self._idle = {
            reason: tuple(
                ZoneActivity(zone.name, 0.0, zone.min_size, reason) for zone in self._zones.zones
            )
            for reason in (Reason.QUIET, Reason.LEARNING, Reason.LIGHT)
        }

    def reset(self) -> None:
        """Forget the background and the tracks, as after a camera outage."""
        self.segmenter.reset()  # the tracks go while it learns

    def process(
        self,
        picture: Frame,
        layout: Layout,
        offset_s: float,
        exposure: float | None = None,
    ) -> Observation:
        """`picture`, `layout` and `exposure` are as for `Segmenter.apply`."""
        elapsed_s = self._elapsed_s(offset_s)
        result = self.segmenter.apply(picture, layout, exposure, elapsed_s=elapsed_s)
        return self.observe(result, offset_s)

    def process_if_quiet(
        self, picture: Frame, layout: Layout, offset_s: float, exposure: float | None = None
    ) -> Observation | None:
        """None, and nothing is learnt, if anything has changed."""
        elapsed_s = self._elapsed_s(offset_s)
        result = self.segmenter.apply_if_quiet(picture, layout, exposure, elapsed_s=elapsed_s)
        return self.observe(result, offset_s) if result else None

    def _elapsed_s(self, offset_s: float) -> float:
        return max(offset_s - self._looked_s, 0.0)

    def observe(self, result: Result, offset_s: float) -> Observation:
        self._looked_s = offset_s
        if result.learning:
            self._tracker.forget(offset_s)
            backdrop = Reason.LEARNING
        else:
            backdrop = Reason.LIGHT if result.relit else Reason.QUIET
        if result.learning or not (result.blobs or self._tracker.tracks):
            return Observation(offset_s, result, (), self._idle[backdrop], backdrop, 0.0)

        picture_px = self._width * self._height
        followed_px = _FOLLOWED_OF_MIN_SIZE * self._zones.min_size * picture_px
        judged = self._tracker.update(result.blobs, followed_px, offset_s)
        if fixtures := self._tracker.take_fixtures(offset_s):
            self.segmenter.absorb(result, fixtures)
        located = self._zones.locate(result, [track.shape.blobs for track, _ in judged])
        activities = {zone.name: zone for zone in self._idle[backdrop]}
        sightings = tuple(
            self._sight(track, verdict, zones, activities)
            for (track, verdict), zones in zip(judged, located, strict=True)
        )
        area = result.blobs[0].area / picture_px if result.blobs else 0.0
        reason = max(
            (backdrop, *(sighting.reason for sighting in sightings)), key=NEARNESS.__getitem__
        )
        from_s = min((track.began_s for track in self._tracker.tracks), default=offset_s)
        zones = tuple(activities.values())
        return Observation(offset_s, result, sightings, zones, reason, area, from_s)

    def _sight(
        self, track: Track, verdict: Reason, zones: list[Zone], activities: dict[str, ZoneActivity]
    ) -> Sighting:
        """Judge a track by the zones that it is in, and count it in their activity."""
        shape, width, height = track.shape, self._width, self._height
        area = shape.area / (width * height)
        names, reasons = [], []
        for zone in zones:
            if area < zone.min_size:
                reason = Reason.TOO_SMALL
            elif area > zone.max_size:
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
                max(reason, so_far.reason, key=NEARNESS.__getitem__),
            )
        return Sighting(
            track.number,
            (
                shape.left / width,
                shape.top / height,
                (shape.right - shape.left) / width,
                (shape.bottom - shape.top) / height,
            ),
            (shape.x / width, shape.y / height),
            area,
            tuple(names),
            max(reasons, key=NEARNESS.__getitem__, default=Reason.OUTSIDE_ZONES),
            track.began_s,
            track.path,
            float(track.steps),
            bool(names) and (track.confirmed or track.steps >= 2),
            track.kind,
        )
