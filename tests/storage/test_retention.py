import os
import time

import pytest

from stirwatch.storage import clock, retention
from tests.recording.rig import Rig, logged, stored_files
from tests.storage.invariants import check_folder, used_bytes
from tests.storage.stock import stock
from tests.support.waiting import wait_until

HOUR_S = 3600


def ids(rig):
    return [event.event for event in rig.store.events(limit=10**6)][::-1]


def test_a_lowered_cap_is_reached_oldest_first_and_the_log_shrinks_too(tmp_path):
    root = tmp_path / "s"
    stocked = stock(root, 1500)
    for foreign in ("notes.txt", "events/mine.jsonl", "partial/mine.part"):
        (root / foreign).write_text("keep")
    with Rig(root, storage={"max_size": "4MB"}) as rig:
        wait_until(lambda: rig.store.usage().used_bytes <= 4 * 10**6)
        kept, usage = ids(rig), rig.store.usage()
    assert 50 < len(kept) == usage.events and kept == stocked[-len(kept) :]
    assert used_bytes(root) <= 4 * 10**6 and 1 < logged(root)[0]["seq"] <= kept[0]
    assert len(list((root / "clips").iterdir())) <= 2
    for foreign in ("notes.txt", "events/mine.jsonl", "partial/mine.part"):
        (root / foreign).unlink()
    check_folder(root)


def test_a_flood_of_records_alone_is_bounded(tmp_path):
    with Rig(tmp_path / "s", storage={"max_size": "1MB"}) as rig:
        for _ in range(300):
            rig.problems.report("noisy", "x" * 10_000)
            rig.problems.clear("noisy")
        rig.settle()
    assert used_bytes(rig.root) <= 10**6 and logged(rig.root)[-1] == rig.records[-1]


def test_a_record_that_names_a_foreign_file_gets_nothing_deleted(tmp_path):
    root, foreign = tmp_path / "s", tmp_path / "mine.mp4"
    stock(root, 100)
    foreign.write_text("keep")
    (segment,) = (root / "events").iterdir()
    segment.write_text(segment.read_text().replace(logged(root)[4]["path"], "../mine.mp4"))
    (root / "state/catalogue.sqlite3").unlink()
    with Rig(root, storage={"max_size": "1MB"}) as rig:
        wait_until(lambda: 0 < rig.store.usage().events < 100)
    assert foreign.exists()


@pytest.fixture
def set_clock(tmp_path, monkeypatch):
    """Moves the time of day, as NTP does or as someone's mistake does."""
    flag, real = tmp_path / "synchronized", time.time
    monkeypatch.setattr(clock, "SYNCHRONISED_FLAG", flag)
    monkeypatch.setattr(retention, "_AGE_CHECK_EVERY_S", 0)
    flag.touch()

    def move(by_s, synchronised):
        monkeypatch.setattr(time, "time", lambda: real() + by_s)
        os.utime(flag, (time.time(),) * 2 if synchronised else (10**9,) * 2)

    return move


def after_a_turn(rig):
    for _ in range(2):
        rig.problems.report("nudge", "")
        rig.problems.clear("nudge")
        rig.settle()
    return ids(rig)


def test_age_applies_only_while_the_clock_is_right(tmp_path, set_clock):
    with Rig(tmp_path / "s", storage={"max_age": "24h"}) as rig:
        rig.feed(1)
        old = rig.event()
        set_clock(20 * HOUR_S, synchronised=True)
        young = rig.event()
        set_clock(10_000 * HOUR_S, synchronised=False)
        assert after_a_turn(rig) == [old, young]
        set_clock(25 * HOUR_S, synchronised=True)
        wait_until(lambda: after_a_turn(rig) == [young])
    assert len(stored_files(rig.root)) == 5


def test_events_from_1970_are_aged_from_when_the_clock_came_right(tmp_path, set_clock):
    with Rig(tmp_path / "s", storage={"max_age": "24h"}) as rig:
        set_clock(60 - time.time(), synchronised=False)
        rig.wall_clock = lambda: time.time()
        rig.feed(1)
        events = [rig.event(), rig.event()]
        set_clock(0, synchronised=True)
        assert after_a_turn(rig) == events
        set_clock(23 * HOUR_S, synchronised=True)
        assert after_a_turn(rig) == events
        set_clock(25 * HOUR_S, synchronised=True)
        wait_until(lambda: after_a_turn(rig) == [])


def test_footage_is_not_world_readable_whatever_the_umask(tmp_path):
    before = os.umask(0)
    try:
        with Rig(tmp_path / "s") as rig:
            rig.feed(1)
            rig.event()
    finally:
        os.umask(before)
    assert not [path for path in [rig.root, *rig.root.rglob("*")] if path.stat().st_mode & 0o027]


@pytest.mark.parametrize("path", ["packets", "raw"])
def test_an_idle_hour_writes_nothing(tmp_path, path, monkeypatch):
    monkeypatch.setattr(retention, "_AGE_CHECK_EVERY_S", 0)

    def state():
        return {file: file.stat().st_ctime_ns for file in [rig.root, *rig.root.rglob("*")]}

    with Rig(tmp_path / "s", path, fps=2, storage={"max_age": "24h"}) as rig:
        rig.feed(1)
        rig.event()
        after_a_turn(rig)
        before = state()
        for _ in range(60):
            rig.feed(60)
            rig.store._wake.set()
        assert state() == before
