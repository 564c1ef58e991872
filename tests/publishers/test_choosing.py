"""Which records call a hook. The real dispatcher runs, and only the call itself is replaced."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stirwatch.model.records import (
    Activity,
    Clip,
    Health,
    MotionEnd,
    MotionStart,
    MotionUpdate,
    Mover,
    Object,
    Presence,
    Segment,
    Snapshot,
)
from stirwatch.outputs.hooks import hook as hook_module
from stirwatch.outputs.hooks.cooldown import Cooldown
from stirwatch.outputs.hooks.dispatcher import HookDispatcher
from tests.support.parts import Parts
from tests.support.site import LEFT, RIGHT, zones

BOX = 0, 0, 1, 1
VAN, WALKER, VISITOR = ("vehicle", "street"), ("person", "street"), ("person", "porch")


@pytest.fixture
def called(monkeypatch):
    """Returns the offsets of the records that call a hook with these settings."""

    def run(story, /, **hook):
        calls, config = [], {"hooks": {"a": {"command": ["true"], **hook}}}
        parts = Parts(json.dumps(config | zones(street=LEFT, porch=RIGHT)))

        async def note(_hook, call, *_):
            calls.append(call.record.offset_s)

        async def scenario():
            hooks = HookDispatcher(parts.problems, parts.stats, lambda: "")
            hooks.reconfigure(parts.settings)
            for record in story:
                hooks.on_record(record)
            await hooks.close()

        monkeypatch.setattr(hook_module, "try_hook", note)
        asyncio.run(scenario())
        return calls

    return run


def start(at_s, event=1):
    return MotionStart(offset_s=at_s, event=event, zones=("street",))


def update(at_s, *active):
    return MotionUpdate(offset_s=at_s, event=1, zones=("street", "porch"), active=active)


def found(at_s, kind, zone):
    return Object(offset_s=at_s, event=1, track=1, kind=kind, confidence=1, box=BOX, zones=(zone,))


def present(at_s, **objects):
    return Presence(offset_s=at_s, event=1, objects=objects)


def picture(at_s, moment, *movers, event=1):
    shown = tuple(Mover(1, kind, BOX, (zone,)) for kind, zone in movers)
    return Snapshot(offset_s=at_s, event=event, moment=moment, path="a.jpg", movers=shown)


def end(at_s, *zones, event=1):
    return MotionEnd(offset_s=at_s, event=event, zones=zones or ("street",))


def clip(at_s, event=1):
    return Clip(offset_s=at_s, event=event, path="a.mp4", duration_s=1, size_bytes=1)


def model(at_s, ok):
    return Health(offset_s=at_s, problem="objects", ok=ok)


# A van, then somebody who walks from the street to the porch, and long after them a second visitor.
BUSY = [
    start(0),
    picture(1, "start", (None, "street")),
    *(found(2, *VAN), present(2, vehicle=["street"]), picture(2, "object", VAN)),
    *(found(5, *WALKER), present(5, vehicle=["street"], person=["street"])),
    picture(5, "object", VAN, WALKER),
    *(update(8, "street", "porch"), present(8, vehicle=["street"], person=["street", "porch"])),
    picture(8, "zone", VAN, VISITOR),
    *(update(20, "street"), present(20, vehicle=["street"])),
    *(update(40, "street", "porch"), picture(40, "zone", VAN, (None, "porch"))),
    *(found(41, *VISITOR), present(41, vehicle=["street"], person=["porch"])),
    picture(41, "object", VAN, VISITOR),
    *(end(60, "street", "porch"), picture(30, "peak", VAN), clip(61)),
]


@pytest.mark.parametrize(
    ("hook", "offsets"),
    [
        ({}, [1]),
        ({"moment": "peak"}, [30]),
        ({"moment": "both"}, [1, 30]),
        ({"moment": "all"}, [1, 2, 5, 8, 40, 41, 30]),
        ({"moment": "zone"}, [8, 40]),
        ({"moment": "object", "objects": ["person"]}, [5, 41]),
        ({"zones": ["porch"]}, [8, 40]),
        ({"zones": ["porch"], "moment": "peak"}, [41]),
        ({"zones": ["porch"], "moment": "both"}, [8, 40]),
        ({"zones": ["street", "porch"]}, [1, 8, 40]),
        ({"objects": ["person"]}, [5, 41]),
        ({"objects": ["person"], "cooldown": "1h"}, [5]),
        ({"objects": ["person"], "zones": ["porch"]}, [8, 41]),
        ({"objects": ["vehicle"], "zones": ["porch"]}, []),
        ({"objects": ["vehicle"], "moment": "both"}, [2, 30]),
        ({"objects": ["animal"], "moment": "peak"}, []),
    ],
)
def test_a_snapshot_hook_goes_by_what_each_picture_shows(called, hook, offsets):
    assert called(BUSY, records=["snapshot"], **hook) == offsets


@pytest.mark.parametrize(
    ("hook", "offsets"),
    [
        ({"records": ["motion_start", "motion_end", "clip"], "objects": ["person"]}, [0, 60, 61]),
        ({"records": ["motion_start", "motion_end", "clip"], "objects": ["animal"]}, []),
        ({"objects": ["vehicle"], "zones": ["porch"]}, []),
        ({"zones": ["porch"]}, [0]),
        ({"records": ["motion_start", "motion_update"], "zones": ["porch"]}, [8, 20, 40]),
        ({"records": ["object"]}, [2, 5, 41]),
        ({"records": ["object"], "objects": ["vehicle"]}, [2]),
        ({"records": ["object"], "zones": ["porch"]}, [5, 41]),
    ],
)
def test_other_records_wait_until_their_event_matches(called, hook, offsets):
    assert called(BUSY, **hook) == offsets


def test_somebody_known_before_the_start_is_sent_in_the_picture_chosen_for_them(called):
    records = [
        start(0),
        picture(2, "start", WALKER),
        found(1, *WALKER),
        picture(1, "object", WALKER),
    ]
    assert called(records, records=["snapshot"], objects=["person"]) == [1]


def test_a_first_glimpse_in_a_zone_goes_only_to_the_zones_hook(called):
    records = [
        start(0),
        update(8, "street", "porch"),
        found(8, *VISITOR),
        present(8, person=["porch"]),
    ]
    records += [picture(8, "zone", VISITOR), picture(8.5, "object", VISITOR)]
    assert called(records, records=["snapshot"], zones=["porch"]) == [8]
    assert called(records, records=["snapshot"], zones=["porch"], objects=["person"]) == [8.5]


def test_a_picture_that_a_slow_disk_delays_is_not_taken_for_a_second_visit(called):
    records = [start(0), update(8, "street", "porch"), update(20, "street")]
    records += [picture(8, "zone", VISITOR), picture(9, "object", VISITOR)]
    assert called(records, records=["snapshot"], zones=["porch"]) == [8]


def test_while_the_model_is_down_filtered_hooks_fire_for_every_event(called):
    def event(number, at_s):
        shown = picture(at_s + 1, "start", (None, "street"), event=number)
        return [start(at_s, number), shown, end(at_s + 2, event=number)]

    # The second event is over before the model is found to hang.
    records = [*event(1, 0), *event(2, 100), model(110, ok=False), *event(3, 200)]
    records += [model(250, ok=True), clip(251, event=3), *event(4, 300)]
    hook = {"records": ["motion_start", "snapshot", "motion_end", "clip"], "objects": ["person"]}
    assert sorted(called(records, **hook)) == [100, 101, 102, 200, 201, 202, 251]
    assert called(records, **hook, zones=["porch"]) == []


def test_a_model_that_fails_after_the_alert_does_not_repeat_it(called):
    records = [*BUSY[:8], model(6, ok=False), picture(8, "zone", VISITOR)]
    assert called(records, records=["snapshot"], objects=["person"]) == [5]


def test_activity_and_segments_call_only_the_hooks_that_name_them(called):
    records = [
        Activity(offset_s=1, reason="faint", zones=("street",), path="a.mp4"),
        Activity(offset_s=2, reason="faint", zones=("porch",)),
        Segment(offset_s=3, path="b.mp4"),
    ]
    assert called(records) == called(records, records=["snapshot", "clip"]) == []
    assert called(records, records=["activity", "segment"], zones=["porch"]) == [2, 3]
    assert called(records, records=["activity"], command=["cat", "{file}"]) == [1]


@given(st.lists(st.tuples(st.integers(1, 90), st.integers(1, 90)), max_size=12))
def test_a_cooldown_spaces_alerts_and_never_parts_a_start_from_its_end(gaps_and_lengths):
    cooldown, now_s, alerted_s = Cooldown(), 0, None
    for event, (gap_s, length_s) in enumerate(gaps_and_lengths, 1):
        now_s += gap_s
        is_due = alerted_s is None or now_s - alerted_s >= 60
        assert cooldown.allows(start(now_s, event), 60, now_s) == is_due
        alerted_s = now_s if is_due else alerted_s
        now_s += length_s
        assert cooldown.allows(model(now_s, ok=False), 60, now_s)
        assert cooldown.allows(end(now_s, event=event), 60, now_s) == is_due
