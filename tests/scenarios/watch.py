"""Runs frames through the real Analyser, and draws what it saw."""

from collections import namedtuple
from dataclasses import dataclass, field

import cv2
import numpy as np

from stirwatch.analysis.analyser import Analyser
from stirwatch.analysis.explain import Explainer
from stirwatch.model.observation import Reason
from stirwatch.model.spans import Doubt
from stirwatch.model.video import Frame, Picture
from tests.support.parts import Parts

NEAR_S = 2.0
Event = namedtuple("Event", "start_s last_seen_s end_reason zones")


@dataclass
class Outcome:
    events: list = field(default_factory=list)
    announced_s: list = field(default_factory=list)
    activity: list = field(default_factory=list)  # records
    stretches: list = field(default_factory=list)
    live_s: float = 0.0  # when the first learning was over
    length_s: float = 0.0


def watch(shots, on_look=None, config=""):
    """A shot is an offset, and a function that gives a YUYV frame."""
    parts, outcome = Parts(config), Outcome()
    analyser = Analyser(parts.settings, parts.bus, parts.arming, parts.stats)
    explainer = Explainer(outcome.stretches.append)

    def on_record(record):
        explainer.on_record(record)
        if record.type == "motion_start":
            outcome.announced_s.append(parts.clock.now_s())
        elif record.type == "motion_end":
            start_s = record.offset_s - record.duration_s
            outcome.events.append(Event(start_s, record.offset_s, record.reason, record.zones))

    def on_analysis(analysis):
        explainer.on_analysis(analysis)
        seen = analysis.observation
        if not (outcome.live_s or seen.result.learning):
            outcome.live_s = seen.offset_s
        if on_look:
            on_look(analysis.picture.planes[0], seen)

    def on_span(span):
        if isinstance(span.owner, Doubt):
            outcome.activity.append(span.owner.record)

    parts.bus.subscribe(on_record)
    analyser.analysed.subscribe(on_analysis)
    analyser.spans.subscribe(on_span)
    for offset_s, shot in shots:
        parts.clock.advance(offset_s)
        outcome.length_s = offset_s
        analyser.add(Frame(offset_s, None, lambda s=shot: Picture("yuyv", (s(),))))
    analyser.finish()
    explainer.finish()
    return outcome


def covered_share(visit, events):
    """How much of a visit, (start_s, end_s), lies within two seconds of an event."""
    moments_s = np.linspace(*visit, 201)
    near = [
        (e.start_s - NEAR_S <= moments_s) & (moments_s <= e.last_seen_s + NEAR_S) for e in events
    ]
    return float(np.any(near, axis=0).mean())


class ContactSheet:
    """An `on_look` that keeps evenly spaced frames: masks in magenta, movers boxed in green."""

    COLUMNS, ROWS, TILE_WIDTH = 5, 5, 320

    def __init__(self, start_s, end_s):
        self._due_s = list(np.linspace(start_s, end_s, self.COLUMNS * self.ROWS))
        self._tiles = []

    def __call__(self, frame, observation):
        if not self._due_s or observation.offset_s < self._due_s[0] - 1e-6:
            return
        del self._due_s[0]
        picture = cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_YUYV)
        masked = observation.result.mask > 0
        picture[masked] = picture[masked] // 2 + np.uint8([127, 0, 127])
        size = self.TILE_WIDTH, self.TILE_WIDTH * frame.shape[0] // frame.shape[1]
        tile = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        for sighting in observation.sightings:
            colour = (0, 255, 0) if sighting.reason is Reason.MOTION else (0, 200, 255)
            cv2.rectangle(tile, [round(n) for n in np.multiply(sighting.box, size * 2)], colour)
        label = f"{observation.offset_s:.1f}s {observation.reason}"
        tile[:16] //= 3
        cv2.putText(tile, label, (2, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 255, 255))
        self._tiles.append(tile)

    def save(self, path):
        tiles = self._tiles + [np.zeros_like(self._tiles[0])] * (-len(self._tiles) % self.COLUMNS)
        rows = [np.hstack(tiles[n : n + self.COLUMNS]) for n in range(0, len(tiles), self.COLUMNS)]
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), np.vstack(rows))
