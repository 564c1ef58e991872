"""Real clips, who is in them and when, and whether their outcome is right."""

import json
from dataclasses import dataclass
from functools import cache, partial

import av

from stirwatch.settings.analysis import AnalysisSettings
from tests.scenarios.watch import NEAR_S, covered_share, watch
from tests.support.labelled import scene_path, yuyv_pixels

# These have their visits in their own about.json.
CAMERA_CLIPS = (
    "night-gate",
    "night-insects",
    "night-fox",
    "trail-dust",
    "shop-balloons",
    "room-standing",
)
# Visits, then spans that aren't scored, in seconds. Wallflower's are from its own scripts (Toyama,
# Krumm, Brumitt, Meyers), but for the end of the first, where the visitor sits on. That end and
# the other scenes are model-labelled.
_OTHER_CLIPS = {
    "wallflower-TimeOfDay": ([(457.7, 494.5), (768, 811), (1184.7, 1233.2)], []),
    "wallflower-LightSwitch": ([(199, 207.2), (461, 550.5)], []),
    "wallflower-WavingTrees": ([(60.5, 65)], [(65, 72)]),
    "cmpen454-ADeerBackyard": ([(2, 6), (20, 24)], [(0, 30)]),
    "dvrscan-brightness_change": ([], []),
    "sbi-HighwayI": ([(1, 5), (5, 9), (9, 13), (13, 17.5)], []),
    "cdnet-highway": ([(2, 67)], [(0, 2)]),
    "cdnet-office": ([(23.2, 81.5)], []),
    "cdnet-canoe": ([(34, 43)], []),
    "sbi-HallAndMonitor": ([(1, 11.5)], []),
    "vtest": ([(1, 79)], []),
}
CLIPS = (*CAMERA_CLIPS, *_OTHER_CLIPS)


@dataclass(frozen=True)
class Clip:
    name: str
    fps: float | None = None  # as if the camera were no faster than this

    def __str__(self):
        return f"{self.name}-{self.fps:g}fps" if self.fps else self.name

    @property
    def labels(self):
        if self.name in _OTHER_CLIPS:
            return _OTHER_CLIPS[self.name]
        about = json.loads(scene_path(self.name).with_name("about.json").read_text())
        return [tuple(visit[:2]) for visit in about["visits"]], about["dont_care"]

    def shots(self):
        """Each frame's offset, and a function that gives it at the analysis size."""
        with av.open(str(scene_path(self.name))) as container:
            first_s, due_s = None, 0.0
            for frame in container.decode(video=0):
                first_s = frame.time if first_s is None else first_s
                if (offset_s := frame.time - first_s) >= due_s - 0.001:
                    due_s += 1 / self.fps if self.fps else 0
                    yield offset_s, cache(partial(_scaled, frame))

    def run(self, on_look=None):
        return watch(self.shots(), on_look)

    def fault(self, outcome):
        """90% of each visit must be near an event, and no event may start outside the labels."""
        visits, unscored = self.labels
        faults = [
            f"{'cut short' if share else 'missed'}: {share:.0%} of {visit[0]:g}-{visit[1]:g} s"
            for visit in visits
            if (share := covered_share(visit, outcome.events)) < 0.9
        ]
        spans = [*((start_s - NEAR_S, end_s) for start_s, end_s in visits), *unscored]
        faults += [
            f"false alarm: {event.start_s:.1f}-{event.last_seen_s:.1f} s"
            for event in outcome.events
            if not any(start_s <= event.start_s <= end_s for start_s, end_s in spans)
        ]
        return "; ".join(faults) or None


def _scaled(frame):
    size = AnalysisSettings().size_for(frame.width, frame.height)
    return yuyv_pixels(frame.reformat(*size, "yuyv422", interpolation="AREA"))
