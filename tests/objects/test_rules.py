"""When the model is asked, which answers count, and what is then announced."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stirwatch.analysis.objects import rationing
from stirwatch.analysis.objects.announcing import Announcer
from stirwatch.analysis.objects.crops import Crop, best_match
from stirwatch.analysis.objects.network import Detection
from stirwatch.model.observation import Analysis, Observation, Reason, Sighting
from stirwatch.model.signals import Signal
from tests.support.parts import Parts

PICTURE = SimpleNamespace(width=640, height=480)
MIDDLE, AT_EDGE, FAR = (0.4, 0.3, 0.1, 0.3), (0.0, 0.3, 0.05, 0.3), (0.4, 0.3, 0.02, 0.05)
LOW = 0.1, 0.1, 0.3, 0.2


def thing(track, reason=Reason.MOTION, box=MIDDLE, zone="yard", kind=None):
    area = box[2] * box[3]
    return Sighting(track, box, box[:2], area, (zone,), reason, 0, (), is_candidate=True, kind=kind)


def seen(offset_s, *things):
    is_moving = any(each.reason is Reason.MOTION for each in things)
    return Observation(offset_s, None, things, (), Reason.MOTION if is_moving else Reason.QUIET, 0)


def looks(seconds, things_at, peopled=()):
    """The offset and the track of each look, at ten frames a second."""
    rations, frames = rationing.Rationing(), range(10 * seconds)
    return [
        (n / 10, each.track)
        for n in frames
        for each in rations.choose(seen(n / 10, *things_at(n)), 4 / 3, peopled)
    ]


def test_a_visit_that_gets_no_label_costs_at_most_ten_looks_in_a_minute():
    assert 5 <= len(looks(60, lambda _: [thing(1)])) <= 10
    assert not looks(5, lambda _: [thing(1, kind="person")])


def test_the_scraps_of_a_known_person_cost_little_but_another_zone_is_still_watched():
    things = [thing(1), thing(2, Reason.FAINT), thing(3, zone="porch")]
    tracks = [track for _, track in looks(5, lambda _: things, peopled=["yard"])]
    assert [tracks.count(track) for track in (1, 2, 3)] == [2, 0, 5]


def test_somebody_who_comes_near_at_last_is_looked_at_again():
    assert (25, 1) in looks(26, lambda n: [thing(1, box=FAR if n < 250 else MIDDLE)])


@pytest.mark.parametrize(("waiting", "leaving"), [(Reason.STOPPED, LOW), (Reason.MOTION, MIDDLE)])
def test_a_driver_who_carries_the_cars_track_on_is_looked_at(waiting, leaving):
    def things_at(n):
        reason = waiting if 50 <= n < 150 else Reason.MOTION
        return [thing(1, reason, LOW if n < 150 else leaving, kind="vehicle")]

    assert [at_s for at_s, _ in looks(20, things_at)] == [0, 0.5, 1, 15, 15.5, 16]


def test_a_crowd_has_a_bounded_number_of_looks():
    chosen = looks(100, lambda n: [thing(n // 20 * 40 + each) for each in range(40)])
    assert 100 <= len(chosen) <= rationing.MOVER_LOOKS + 100 * rationing.MOVER_LOOKS_PER_S


@pytest.mark.parametrize("visitor", [thing(0), thing(0, box=LOW, zone="porch")])
def test_a_busy_street_leaves_a_visitor_their_looks(visitor):
    def things_at(n):
        cars = [thing(1 + n // 5 * 4 + each, box=LOW) for each in range(4)]
        return [*cars, visitor] if n >= 600 else cars

    assert [at_s for at_s, track in looks(65, things_at) if not track] == [60, 60.5, 61, 62, 64]


def test_a_blizzard_has_few_looks_and_leaves_a_visitor_theirs():
    def things_at(n):
        flakes = [thing(1 + n * 30 + each, Reason.RESTLESS) for each in range(30)]
        return [*flakes, thing(0, box=FAR)] if n >= 900 else flakes

    chosen = looks(100, things_at)
    assert len([look for look in chosen if look[1]]) <= 18
    assert [at_s for at_s, track in chosen if not track][:3] == [90, 90.5, 91]


@given(st.tuples(*[st.floats(0, 1)] * 4), st.integers(1, 2000), st.integers(1, 2000))
def test_a_crop_is_even_and_inside_the_picture(box, half_width, half_height):
    crop = Crop.around(box, SimpleNamespace(width=2 * half_width, height=2 * half_height))
    assert not any(side % 2 for side in crop) and crop.width and crop.height
    assert 0 <= crop.left <= 2 * half_width - crop.width
    assert 0 <= crop.top <= 2 * half_height - crop.height


@pytest.mark.parametrize(
    ("box", "detections", "kind"),
    [
        (MIDDLE, [("vehicle", 0.95, (0.3, 0.3, 0.5, 0.3))], None),  # parked behind a walker
        (MIDDLE, [("vehicle", 0.95, MIDDLE), ("person", 0.85, (0.42, 0.3, 0.04, 0.1))], "person"),
        (MIDDLE, [("vehicle", 0.75, MIDDLE), ("person", 0.78, MIDDLE)], "vehicle"),
        (MIDDLE, [("animal", 0.8, MIDDLE)], "animal"),
        (MIDDLE, [("animal", 0.8, MIDDLE), ("person", 0.6, MIDDLE)], None),
        (AT_EDGE, [("animal", 0.8, AT_EDGE)], None),
        (FAR, [("animal", 0.9, FAR)], None),
        (FAR, [("person", 0.9, FAR)], "person"),
    ],
)
def test_which_detection_labels_a_track(box, detections, kind):
    match = best_match(box, [Detection(*each) for each in detections], PICTURE)
    assert (match and match.kind) == kind


class Event(Parts):
    def __init__(self):
        super().__init__()
        self.records, self.pictures, highlights = [], [], Signal()
        self.bus.subscribe(self.records.append)
        highlights.subscribe(
            lambda h: self.pictures.append((h.moment, h.analysis.observation.offset_s))
        )
        self.announcer = Announcer(1, self.bus, highlights)

    def look(self, offset_s, *things):
        analysis = Analysis(None, None, seen(offset_s, *things), 1, None)
        for each in things:
            if each.kind:
                self.announcer.announce(each.kind, 0.9, each, analysis)
        self.announcer.follow(analysis, quiet_gap_s=5)

    def presence(self):
        return [(each.offset_s, each.objects) for each in self.records if each.type == "presence"]


def test_the_picture_of_somebody_at_the_edge_waits_briefly_for_all_of_them():
    event = Event()
    event.look(1.0, thing(1, box=AT_EDGE, kind="person"))
    event.look(1.2, thing(1, box=(0.4, 0.3, 0.07, 0.3), kind="person"))
    event.look(1.3, thing(1, kind="person"))
    assert not event.pictures
    event.look(1.4, thing(1, kind="person"))
    assert event.pictures == [("object", 1.3)]
    for offset_s in 10, 10.5, 11:
        event.look(offset_s, thing(2, box=AT_EDGE, kind="vehicle"))
    assert event.pictures[1:] == [("object", 10)]


def test_a_person_is_followed_from_zone_to_zone_until_the_event_goes_on_without_them():
    event = Event()
    for offset_s in range(20):
        walker = thing(1, zone="street" if offset_s < 3 else "porch", kind="person")
        event.look(offset_s, thing(2, zone="street"), *[walker] * (offset_s < 10))
    assert event.pictures == [("object", 0), ("zone", 3)]
    assert event.presence() == [
        (0, {"person": ("street",)}),
        (3, {"person": ("street", "porch")}),
        (8, {"person": ("porch",)}),
        (15, {}),
    ]


def test_somebody_who_stands_still_has_not_left():
    event = Event()
    event.look(0, thing(1, kind="person"))
    for offset_s in range(1, 30):
        event.look(offset_s)
    event.look(30, thing(2))
    assert event.presence() == [(0, {"person": ("yard",)})]


def test_a_crowd_has_a_record_for_each_but_few_pictures():
    event = Event()
    for track in range(20):
        event.look(track / 2, thing(track, kind="person"))
    event.announcer.finish()
    assert len([each for each in event.records if each.type == "object"]) == 20
    assert event.pictures == [("object", 0), ("object", 5)]
