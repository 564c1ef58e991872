"""What the page asks for: a day's timeline with its blind spans, neighbours, and filters."""

import time
from datetime import datetime

import msgspec
import pytest

from stirwatch.model import records
from stirwatch.model.archive import BlindSpan, Neighbours
from stirwatch.model.clock import rfc3339
from stirwatch.model.records import Armed, Downtime, Health, MotionEnd, Object
from stirwatch.storage import downtime, numbering
from stirwatch.storage.catalogue.logged import parse
from stirwatch.storage.layout import CATALOGUE
from tests.storage.supply import Supplied, video
from tests.support.waiting import wait_until

MIDNIGHT = datetime(2027, 1, 31).timestamp()


def at(run, offset_s):
    """Offset 1000 is midnight."""
    run.wall_clock = lambda: MIDNIGHT - 1000 + run.clock.now_s()
    run.clock.advance(offset_s)


def test_a_day_has_all_that_touches_it_with_the_wall_time_of_each_part(in_memory):
    facts = video()[1].facts
    with Supplied(in_memory / "s") as run:
        at(run, 10)
        run.event()
        at(run, 999)
        across = run.event(parts=3, objects=("person",))
        at(run, 1100)
        activity, _ = run.activity(), run.segment()
        run.store.keep(across, True, "test")
        (run.root / run.store.event(across).clips[0]).unlink()
        timeline = run.store.timeline("2027-01-31")
        assert run.store.days() == [("2027-01-31", 0), ("2027-01-30", 2)]
    (event,), (doubt,), (segment,) = timeline.events, timeline.activity, timeline.segments
    assert (timeline.from_unix_s, timeline.until_unix_s) == (MIDNIGHT, MIDNIGHT + 86400)
    assert (event.event, event.objects, event.kept) == (across, ("person",), True)
    assert [(each.part, each.removed) for each in event.parts] == [
        (1, True),
        (2, False),
        (3, False),
    ]
    assert event.clips == tuple(part.path for part in event.parts[1:])
    assert event.start_unix_s == MIDNIGHT - 1 and doubt.activity == activity["seq"]
    for part in (event.parts[1], doubt.parts[0]):
        assert part.start_unix_s == pytest.approx(MIDNIGHT - 1000 + facts.start_s, abs=0.002)
    assert segment.start_unix_s == pytest.approx(MIDNIGHT + 100, abs=0.002)
    assert {part.duration_s for part in (*event.parts, *doubt.parts, segment)} == {
        round(facts.duration_s, 3)
    }
    (run.root / CATALOGUE).unlink()
    with Supplied(run.root) as again:
        assert again.store.timeline("2027-01-31") == timeline
        for odd in ("31/01/2027", "9999-12-31", "0001-01-01", ""):
            with pytest.raises(ValueError):
                again.store.timeline(odd)


def test_filters_and_neighbours_agree(in_memory):
    with Supplied(in_memory / "s") as run:
        person = run.event(0, ("person",))
        nothing = run.event(0)
        both = run.event(0, ("vehicle", "person"), zones=("street",))
        run.activity()
        still_open = run.start()
        box = (0.1, 0.1, 0.2, 0.2)
        run.bus.publish(Object(event=still_open, track=1, kind="person", confidence=0.9, box=box))
        run.store.keep(both, True, "test")
        store, day = run.store, time.strftime("%F")
        assert (
            run.ids(kind="person") == run.ids(kind="person", day=day) == [person, both, still_open]
        )
        assert run.ids(kind="person", zone="door") == [person, still_open]
        assert run.ids(kind="person", kept=True) == [both] and run.ids(kind="animal") == []
        assert store.event(both).objects == ("vehicle", "person")
        assert store.neighbours(both) == Neighbours(nothing, still_open)
        assert store.neighbours(both, kind="person") == Neighbours(person, still_open)
        store.delete(nothing, "test")
        assert store.neighbours(nothing, kind="vehicle") == Neighbours(None, both)
        assert store.neighbours(10**30, kept=True) == Neighbours(both, None)


def test_an_event_is_recording_until_its_last_part_is_stored(in_memory):
    fragments, ending = video()
    with Supplied(in_memory / "s") as run:
        clip = run.store.open_clip(event := run.start())
        all(map(clip.append, fragments))
        run.bus.publish(MotionEnd(event=event))
        run.settle()
        assert run.store.event(event).recording
        clip.finish(ending)
        run.store.clip_failed(event, "some was lost")
        run.wait_for("clip_failed"), run.settle()
        stored = run.store.event(event)
    assert (stored.recording, len(stored.clips), stored.clip_failure) == (False, 1, "some was lost")


@pytest.mark.parametrize("kind", records.Record.__subclasses__(), ids=lambda kind: kind.__name__)
def test_the_catalogue_can_read_every_type_of_record(kind):
    """Its one struct has the fields of them all, so no two may give a name different types."""
    blanks = {"box": (0, 0, 0, 0), "paths": (), "objects": {}, "since": None, "ok": True}
    blanks |= {"armed": True, "kept": True, "zones": ()}
    required = {
        field.name: blanks.get(field.name, 1 if field.type in (int, float) else "x")
        for field in msgspec.structs.fields(kind)
        if field.required
    }
    assert parse(kind(time=rfc3339(0), **required).line())


def test_outages_and_disarmed_time_are_blind_spans_that_a_restart_ends_truly(in_memory):
    def lost(ok):
        return Health(problem="camera_lost", ok=ok, detail="" if ok else "refused")

    story = [
        (1010, Armed(armed=True, by="web")),
        (1020, lost(False)),
        (1025, Health(problem="mqtt", ok=False)),
        (1030, lost(True)),
        (1040, Armed(armed=False, by="schedule")),
        (1050, lost(False)),
        (1100, Downtime(cause="power_cut", since=rfc3339(MIDNIGHT + 55), armed=False)),
        (1110, Armed(armed=True, by="web")),
        (1120, lost(False)),
    ]
    with Supplied(in_memory / "s") as run:
        for offset_s, record in story:
            at(run, offset_s)
            run.bus.publish(record)
        run.settle()
        before, day, after = (
            run.store.timeline(f"2027-{d}").blind for d in ("01-30", "01-31", "02-01")
        )
    assert day == [
        BlindSpan("disarmed", None, MIDNIGHT + 10, False),
        BlindSpan("camera_lost", MIDNIGHT + 20, MIDNIGHT + 30, True, "refused"),
        BlindSpan("disarmed", MIDNIGHT + 40, MIDNIGHT + 110, True, "by schedule"),
        BlindSpan("camera_lost", MIDNIGHT + 50, MIDNIGHT + 55, True, "refused"),
        BlindSpan("power_cut", MIDNIGHT + 55, MIDNIGHT + 100, False),
        BlindSpan("camera_lost", MIDNIGHT + 120, None, True, "refused"),
    ]
    assert (before, after) == ([], day[-1:])


def test_a_power_cut_is_dated_again_when_the_clock_is_set(in_memory, monkeypatch):
    root, began_s = in_memory / "s", time.time()
    with Supplied(root) as run:
        run.store.announce_downtime(armed=True)
        run.event(0)
        as_it_ran = (root / "state/run.state").read_bytes()
    assert not run.find("downtime")
    (root / "state/run.state").write_bytes(as_it_ran)
    (other_boot := in_memory / "boot_id").write_text("another boot")
    monkeypatch.setattr(numbering, "BOOT_ID", other_boot)
    with Supplied(root) as run:
        run.store.announce_downtime(armed=True)
        real = time.time
        monkeypatch.setattr(downtime.time, "time", lambda: real() + 7200)
        wait_until(lambda: run.store._wake.set() or len(run.find("downtime")) == 2)
        run.settle()
        (span,) = run.store.blind_spans(0, 2**34)
    assert (span.cause, span.start_is_known) == ("power_cut", False)
    assert began_s - 1 < span.from_unix_s < real() < span.until_unix_s - 7000
