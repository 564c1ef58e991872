"""What the score is fitted to. Nobody labels tracks: an example is all the looks in a stretch.

In a visit, some track on the visitor should score over 0 at some look. Elsewhere none should.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from stirwatch.analysis.detector import Detector
from stirwatch.settings.root import Settings
from tests.scenarios.catalogue import VISITS
from tests.scenarios.clips import Clip
from tests.scenarios.watch import NEAR_S

# What each kind of mistake costs.
COSTS = {"visit": 2.0, "entry": 0.7, "nuisance": 2.0}
_REAL_WEIGHT = 3.0
_WALKERS_ENTRY_S = 1.8  # by when it is announced
_OTHERS_ENTRY_S = 4.0  # so that the event is still dated to about the entry
_NUISANCE_S = 30.0


@dataclass
class Example:
    name: str
    scene: str  # examples of one scene are left out together
    take: str  # as are those of one seed, or one clip
    kind: str  # in COSTS; an entry is the first moments of a visit
    weight: float
    terms: np.ndarray  # a row for each look at each track


def examples_of(recording):
    subject, is_real = recording.subject, isinstance(recording.subject, Clip)
    entry_s = _OTHERS_ENTRY_S
    if not is_real and subject.visitor not in VISITS:
        entry_s = _WALKERS_ENTRY_S + 1 / subject.take.fps
    rows = defaultdict(list, {("visit", start_s): [] for start_s, _ in recording.visits})
    labelled = [*recording.visits, *recording.unscored]
    for look, track in _judged_tracks(recording):
        now_s, terms = look.offset_s, track.evidence.terms()
        for start_s, end_s in recording.visits:
            if start_s <= now_s <= end_s and (is_real or _is_on(track.shape, look.visitors)):
                rows["visit", start_s].append(terms)
                if now_s <= start_s + entry_s:
                    rows["entry", start_s].append(terms)
        is_clear = not any(
            a - NEAR_S <= now_s and track.path[0][0] <= b + NEAR_S for a, b in labelled
        )
        if is_clear and (is_real or not subject.visitor):
            rows["nuisance", now_s // _NUISANCE_S * _NUISANCE_S].append(terms)
    groups = (subject.name,) * 2 if is_real else (subject.scenario, f"{subject.take.seed:03}")
    weight = _REAL_WEIGHT if is_real else 1.0
    return [
        Example(f"{subject} at {at_s:.0f} s", *groups, kind, weight * COSTS[kind], np.array(terms))
        for (kind, at_s), terms in rows.items()
    ]


def _judged_tracks(recording):
    """Each look, with each of its tracks that is old and large enough to start an event."""
    settings, (width, height) = Settings(), recording.size
    detector = Detector(settings, width, height)
    for look in recording.looks:
        detector.observe(look, look.offset_s)
        for track in detector.tracker.tracks:
            if (
                track.seen_s == look.offset_s
                and track.seen_s - track.began_s >= settings.events.confirm_s
                and track.shape.area >= settings.detection.min_size * width * height
            ):
                yield look, track


def _is_on(shape, boxes):
    return any(
        x - 2 <= shape.x <= x + w + 2 and y - 2 <= shape.y <= y + h + 2 for x, y, w, h in boxes
    )
