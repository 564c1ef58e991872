"""Runs frames through detection with the default settings, and draws what it saw."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from stirwatch.detection import Detector, EventMachine, Explainer, Lookout, Reason
from stirwatch.frames import Frame, Picture, Stream
from stirwatch.settings.detection import DetectionSettings, EventSettings
from stirwatch.settings.root import Settings


@dataclass
class Outcome:
    events: list = field(default_factory=list)
    announced_s: list = field(default_factory=list)
    stretches: list = field(default_factory=list)
    live_s: float = 0.0  # when the first learning was over


def watch(frames, fps, on_frame=None, every_frame=False):
    """All the frames are offered to the lookout, whatever their rate."""
    lookout, machine, explainer = None, EventMachine(EventSettings()), Explainer()
    outcome, live = Outcome(), False
    for number, frame in enumerate(frames):
        size, picture = frame.shape[1::-1], Picture("yuyv", (frame,))
        lookout = lookout or Lookout(Detector(DetectionSettings(), *size, fps), Settings())
        offered = Frame(Stream(*size, fps, *size), number / fps, None, lambda p=picture: p)
        if not every_frame and lookout.skips(offered):
            continue
        observation = lookout.look(picture, offered.offset_s, None)
        if not live:
            outcome.live_s, live = observation.offset_s, not observation.result.learning
        for kind, event in machine.update(observation):
            if kind == "start":
                outcome.announced_s.append(observation.offset_s)
            elif kind == "end":
                outcome.events.append(event)
        lookout.plan(observation, machine.current is not None)
        outcome.stretches.append(explainer.update(observation, machine.current is not None))
        if on_frame:
            on_frame(frame, observation)
    outcome.events += [change.event for change in machine.finish("stopped")]
    outcome.stretches = list(filter(None, [*outcome.stretches, explainer.finish()]))
    return outcome


class ContactSheet:
    """An `on_frame` that keeps evenly spaced frames: masks in magenta, movers boxed in green."""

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
