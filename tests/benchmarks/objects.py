"""Count how rightly events are labelled, on $STIRWATCH_FOOTAGE and vtest.avi, as `scan` does it.

Times are the video's, so they leave out the model's own few milliseconds and its start.
"""

import argparse
import math
import os
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from stirwatch.camera.file import FileSource
from stirwatch.cli.scan_outputs import Scan
from stirwatch.settings.loader import parse_settings
from tests.support.labelled import MissingFootage, scene_path

ALWAYS = ((0, math.inf),)


class Truth(NamedTuple):
    """Spans in seconds. They come from the scene's own masks or notes, or are model-labelled."""

    people: tuple = ()  # somebody of 32 px or more is in view
    glimpses: tuple = ()  # somebody smaller, only a part of them, or a light that may be a torch
    is_infrared: bool = False
    is_one_visitor: bool = False  # at a time


SCENES = {
    "vtest": Truth(ALWAYS),
    "cdnet-office": Truth(((23, 82),), is_one_visitor=True),
    "cdnet-canoe": Truth(glimpses=((33, 44),)),  # heads and shoulders, in a boat
    "col780-illumination": Truth(
        ((28, 37.5), (51.5, 53), (60.5, 91), (108.5, 111), (129.5, 132.5)), ((28, 151),)
    ),
    "pets2001-d3c1": Truth(
        ((0, 13), (35, 39), (47, 82), (91, 94), (119, 123), (142, 146), (151, 157)), ALWAYS
    ),
    "room-standing": Truth(
        ((6, 20), (22, 45), (50, 70), (74, 87), (92, 120), (124, 136)), is_one_visitor=True
    ),
    "sbi-Board": Truth(ALWAYS),
    "sbi-CAVIAR2": Truth(ALWAYS),
    "sbi-CaVignal": Truth(ALWAYS, is_one_visitor=True),
    "sbi-HallAndMonitor": Truth(((1, 12),)),
    "wallflower-LightSwitch": Truth(((199, 207.3), (461, 550.5)), is_one_visitor=True),
    "wallflower-TimeOfDay": Truth(
        ((457.7, 479.5), (768, 811), (1184.7, 1233.3)), is_one_visitor=True
    ),
    "wallflower-WavingTrees": Truth(((60.5, 72),), is_one_visitor=True),
    "cdnet-highway": Truth(),
    "cdnet-traffic": Truth(),
    "sbi-HighwayI": Truth(),
    "dvrscan-brightness_change": Truth(),
    "shop-balloons": Truth(glimpses=((0, 24),)),
    "trail-dust": Truth(glimpses=((22.5, 27),)),  # a far quad bike's rider
    "night-gate": Truth(((52, 73),), ((0, 52), (88, 100)), is_infrared=True),
    "night-insects": Truth(is_infrared=True),
    "night-fox": Truth(is_infrared=True),
    "cmpen454-ADeerBackyard": Truth(is_infrared=True),
}


@dataclass
class Event:
    truth: Truth
    start_s: float
    end_s: float = 0.0
    objects: tuple = ()
    person_told_s: float | None = None
    inferences: int = 0  # since the event before, so with those of doubtful tracks
    tracks: dict = field(default_factory=dict)  # by kind

    def overlaps(self, spans):
        return [span for span in spans if span[0] < self.end_s and self.start_s < span[1]]

    @property
    def group(self):
        if self.overlaps(self.truth.people):
            return "with a person"
        return "that are unclear" if self.overlaps(self.truth.glimpses) else "others"

    @property
    def delay_s(self):
        """From when the event had begun and the person was there."""
        there_s = max(self.start_s, self.overlaps(self.truth.people)[0][0])
        return max(0.0, self.person_told_s - there_s)


def events_of(name, model):
    """The scene's events, and its count of inferences."""
    settings, events = parse_settings(f"objects: {{model: '{model}'}}"), []
    scan = Scan(settings)

    def inferences():
        return scan.stats.totals()[0].get("inferences", 0)

    def note(record):
        if record.type == "motion_start":
            events.append(Event(SCENES[name], record.offset_s))
        elif record.type == "object":
            event = events[-1]
            event.tracks[record.kind] = event.tracks.get(record.kind, 0) + 1
            if record.kind == "person" and event.person_told_s is None:
                event.person_told_s = scan.clock.now_s()
        elif record.type == "motion_end":
            events[-1].end_s, events[-1].objects = record.offset_s, record.objects
            events[-1].inferences = inferences() - sum(each.inferences for each in events)

    scan.bus.subscribe(note)
    scan.run(FileSource(scene_path(name), settings))
    return events, inferences()


def print_totals(events):
    for light, is_infrared in (("Daylight", False), ("Infrared", True)):
        for group in ("with a person", "that are unclear", "others"):
            some = [e for e in events if (e.truth.is_infrared, e.group) == (is_infrared, group)]
            labelled = [event for event in some if "person" in event.objects]
            line = f"{light} events {group}: {len(labelled)} of {len(some)} labelled person"
            if labelled and group == "with a person":
                delays = [event.delay_s for event in labelled]
                line += (
                    f", after {median(delays):.1f} s at the median and {max(delays):.1f} s at most"
                )
            print(line)
    costs = [
        event.inferences / visits
        for event in events
        if event.truth.is_one_visitor and (visits := len(event.overlaps(event.truth.people)))
    ]
    if costs:
        print(
            f"Inferences for one visit: {median(costs):.1f} at the median, {max(costs):.1f} at most"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(SCENES))
    everything = []
    if not (model := os.environ.get("STIRWATCH_MODEL")):
        raise SystemExit("set STIRWATCH_MODEL to the object model's folder")
    for name in parser.parse_args().scenes:
        events, inferences = events_of(name, model)
        everything += events
        print(f"{name}: {inferences} inferences")
        for event in events:
            tracks = ", ".join(f"{count} {kind}" for kind, count in event.tracks.items())
            told = "" if event.person_told_s is None else f", a person at {event.person_told_s:.1f}"
            print(
                f"  {event.start_s:6.1f} to {event.end_s:6.1f} s, {event.group}: "
                f"{tracks or 'no label'}{told}; {event.inferences} inferences",
                flush=True,
            )
    print_totals(everything)


if __name__ == "__main__":
    try:
        main()
    except MissingFootage as error:
        raise SystemExit(error) from None
