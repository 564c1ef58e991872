"""The log, the catalogue that is made from it, and `stirwatch events`."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stirwatch.storage.browsing import Browser
from stirwatch.storage.layout import CATALOGUE
from stirwatch.storage.log_files import lines_backwards
from tests.recording.rig import Rig, logged
from tests.storage.stock import stock


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    root = tmp_path_factory.mktemp("stock") / "it's 100% a?folder"
    stock(root, 600, zones=("drive", "a 'door'", "Garten ü"))
    return root


def starts(root):
    return [record for record in logged(root) if record["type"] == "motion_start"][::-1]


def test_days_are_counted(stocked):
    counts = Counter(start["time"][:10] for start in starts(stocked))
    assert Browser(stocked).days() == list(counts.items()) and len(counts) >= 3


@pytest.mark.parametrize("zone", [None, "a 'door'", "Garten ü", "nowhere"])
@pytest.mark.parametrize("by_day", [False, True])
def test_paging_gives_each_match_once(stocked, zone, by_day):
    browser, found = Browser(stocked), []
    day = browser.days()[1][0] if by_day else None
    while page := browser.events(day=day, zone=zone, before=found[-1] if found else None, limit=70):
        found += [event.event for event in page]
    assert found == [
        start["event"]
        for start in starts(stocked)
        if zone in (None, *start["zones"]) and day in (None, start["time"][:10])
    ]


def test_an_event_lists_its_files_and_odd_ids_find_nothing(stocked):
    event = Browser(stocked).event(1)
    assert [path.rpartition("-")[2] for path in event.snapshots] == ["start.jpg", "peak.jpg"]
    assert (len(event.masks), len(event.clips), event.duration_s) == (2, 1, 2.0)
    assert [Browser(stocked).event(odd) for odd in (2, -1, 10**30)] == [None] * 3


@pytest.mark.parametrize("damage", ["deleted", "garbage", "emptied", "another version"])
def test_a_bad_catalogue_is_made_again(tmp_path, damage):
    root = tmp_path / "s"
    stock(root, 30)
    gone, *before = Browser(root).events()
    for path in gone.clips + gone.masks + gone.snapshots:
        (root / path).unlink()
    if damage == "deleted":
        (root / CATALOGUE).unlink()
    elif damage == "another version":
        with closing(sqlite3.connect(root / CATALOGUE)) as db:
            db.execute("PRAGMA user_version = 99")
    else:
        (root / CATALOGUE).write_bytes(b"garbage" * 5000 if damage == "garbage" else b"")
    with Rig(root) as rig:
        rig.settle()
        assert rig.store.events() == before and rig.bus.next_seq == 151


@pytest.mark.parametrize("seq", [0, 1, 2500, 2501, 2502, 3000, 3001])
def test_replay_starts_at_any_seq(stocked, seq):
    with Rig(stocked) as rig:
        replayed = [json.loads(line)["seq"] for line in rig.store.lines_from(seq)]
    assert replayed == list(range(max(seq, 1), 3001))


@given(st.lists(st.one_of(st.integers(0, 99), st.binary(max_size=12))), st.binary(max_size=12))
def test_damage_between_lines_costs_no_record(pieces, torn):
    data = b"".join(
        b'{"seq":%d}\n' % each if isinstance(each, int) else b"\0" + each + b"\n" for each in pieces
    )
    found = [seq for seq, _, _ in lines_backwards(data + b'{"seq":5' + torn.replace(b"\n", b""))]
    assert found[::-1] == [each for each in pieces if isinstance(each, int)]


def test_state_and_numbering_survive_a_restart(tmp_path):
    with Rig(tmp_path / "s") as rig:
        assert rig.store.load_state("switch") is None
        rig.store.save_state("switch", b"off")
        rig.feed(1)
        rig.event()
    with Rig(rig.root) as again:
        assert again.store.load_state("switch") == b"off"
        assert again.bus.next_seq == len(rig.records) + 1
