"""Files that are deleted, damaged or locked. The permissions are real ones."""

import fcntl
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from stirwatch.storage.browsing import Browser
from stirwatch.storage.layout import CATALOGUE, FOOTAGE_FOLDERS
from tests.recording.numbered import play, unbroken
from tests.storage.invariants import check_folder, footage_on_disk, used_bytes
from tests.storage.stock import stock
from tests.storage.supply import Supplied
from tests.storage.volumes import unprivileged
from tests.support.daemon import stirwatch
from tests.support.needs import need
from tests.support.waiting import wait_until

DAY_S = 86400


def files_of(event):
    return event.clips + event.snapshots + event.masks


def flip(path, position, bit=0):
    data = bytearray(path.read_bytes())
    data[position] ^= 1 << bit
    path.write_bytes(data)


def records_well(run):
    event = run.event()
    (clip,) = run.find("clip", event=event, interrupted=False)
    assert unbroken(play(run.root / clip["path"]).numbers)
    assert run.store.event(event).clips == (clip["path"],) and run.store.event(event).snapshots
    return event


@pytest.mark.parametrize("when", ["while it runs", "while it is stopped"])
def test_footage_that_was_deleted_by_hand_makes_room(in_memory, when):
    def delete_all_but_three(store):
        for event in store.events()[:-3]:
            for path in files_of(event):
                (store.root / path).unlink()

    with Supplied(in_memory / "s", max_size="2MB") as run:
        while not run.removals:
            run.event()
        spared, by_hand = run.ids()[:3], run.ids()[3]
        delete_all_but_three(run.store)
        if when == "while it runs":
            [run.event() for _ in range(4)]
    with Supplied(run.root, max_size="2MB") as run:
        [run.event() for _ in range(4)]
        assert all(len(files_of(run.store.event(event))) == 3 for event in spared)
        gone = run.store.event(by_hand)
        assert (gone.clips, len(gone.removed), gone.parts[0].removed) == ((), 3, True)
        assert run.store.usage().used_bytes == pytest.approx(used_bytes(run.root), rel=0.15)
    rows = stirwatch("events", "--dir", run.root, "-n", 0).stdout.splitlines()
    assert rows[4].split()[0] == str(by_hand) and rows[4].endswith(" deleted")


@pytest.mark.parametrize("days_locked", [1, 5])
def test_a_read_only_day_is_passed_over_and_reported(in_memory, days_locked):
    root = in_memory / "s"
    stock(root, 80, every_s=DAY_S / 20, until_s=time.time() - DAY_S)
    locked = sorted((root / "clips").iterdir())[:days_locked]
    stuck = [e for day in locked for e in Browser(root).events(day=day.name)]
    for day in locked:
        day.chmod(0o550)
    with unprivileged():
        with Supplied(root, max_size="2MB") as run:
            for _ in range(21):
                records_well(run)
            assert "is read-only" in run.wait_for("health", problem="storage_undeletable")["detail"]
            assert [run.store.event(event.event) for event in stuck] == stuck
            assert not run.find("health", problem="storage")
        for day in locked:
            day.chmod(0o750)
        with Supplied(root, max_size="2MB") as run:
            while any(run.store.event(event.event) for event in stuck):
                run.event()
            assert not run.problems.standing()
    check_folder(root)


def test_todays_folders_being_read_only_loses_nothing(in_memory):
    with unprivileged(), Supplied(in_memory / "s") as run:
        run.event(), run.activity(), run.segment()
        for top in FOOTAGE_FOLDERS:
            for day in (run.root / top).iterdir():
                day.chmod(0o550)
        records_well(run), run.activity(), run.segment()
    assert len(check_folder(run.root)[1]) == 6


@pytest.fixture(scope="module")
def full_store(tmp_path_factory):
    """Of 2 MB, with every kind of footage, and a clip that a crash cut off. Event 11 is kept."""
    root = tmp_path_factory.mktemp("full") / "s"
    stock(root, 40, every_s=DAY_S / 10)
    with Supplied(root, max_size="2MB") as run:
        run.store.keep(11, True, "test")
        run.store.save_state("switch", b"on")
        run.event(), run.event(), run.activity(), run.activity()
        for _ in range(10):
            run.segment()
        assert run.removals
        run.store.open_clip(run.start()).append(run._fragments[0])
        run.settle()
        return shutil.copytree(root, root.with_name("copy"))


@pytest.mark.parametrize("where", ["schema", "totals", "anywhere"])
def test_a_flipped_bit_in_the_catalogue_costs_nothing(full_store, in_memory, where):
    with Supplied(shutil.copytree(full_store, in_memory / "whole"), max_size="3MB") as run:
        data, chance = (run.root / CATALOGUE).read_bytes(), random.Random(where)
        right, used = run.ids(), run.store.usage().used_bytes
        with run.store._reading() as db:
            query = "SELECT rootpage FROM sqlite_schema WHERE name = 'totals'"
            totals_end = db.execute(query).fetchone()[0] * 4096
    positions = {
        "schema": [data.index(word) + 2 for word in (b"size_bytes", b"TABLE", b"events + 1")],
        "totals": range(totals_end - 26, totals_end, 2),
        "anywhere": chance.sample([at for at, byte in enumerate(data) if byte], 12),
    }
    for position in positions[where]:
        root = shutil.copytree(run.root, in_memory / str(position))
        flip(root / CATALOGUE, position, chance.randrange(8))
        with Supplied(root, max_size="3MB") as again:
            event = again.event(parts=0)
            wait_until(lambda: again.store._wake.set() or again.store._disk.catalogue.is_checked)
            assert again.store.usage().used_bytes == pytest.approx(used, abs=50_000)
            assert listed_in_the_end(again) == [*right, event] and event < 1000
        assert footage_on_disk(run.root) < footage_on_disk(root) and not again.removals


def listed_in_the_end(run):
    """A reader can be the first to meet the damage: it fails, and has it mended."""
    try:
        return run.ids()
    except OSError:
        wait_until(lambda: not run.store._disk._damage)
        run.settle()
        return run.ids()


@pytest.mark.parametrize("lost", [[CATALOGUE], ["state/run.state", CATALOGUE]], ids=str)
def test_footage_whose_records_are_all_lost_is_counted_and_reported(in_memory, lost):
    root = in_memory / "s"
    old = stock(root, 150)
    with Supplied(root) as run:
        run.activity(), run.segment()
    (notes := root / "clips" / "notes.txt").write_text("mine")
    for path in [*(root / "events").iterdir(), *(root / each for each in lost)]:
        path.unlink()
    with Supplied(root, max_size="2MB") as run:
        assert "753 files" in run.wait_for("health", problem="storage_records_lost")["detail"]
        new = records_well(run)
        *left, _ = run.ids()
        assert new > old[-1] and 20 < len(left) < 100 and left == old[-len(left) :]
        assert len(files_of(run.store.event(old[-1]))) == 5
    assert used_bytes(root) < 2 * 10**6 and notes.exists()
    assert not list((root / "segments").iterdir()) + list((root / "activity").iterdir())


def test_a_byte_that_is_not_utf_8_costs_one_line_and_is_counted(in_memory):
    stock(root := in_memory / "s", 3)
    (log,) = (root / "events").iterdir()
    flip(log, log.read_bytes().index(b'"seq":7,"camera":"s') + 19, bit=7)
    done = stirwatch("events", "--dir", root, "--from-seq", 1, "--json")
    whole = [seq for seq in range(1, 16) if seq != 7]
    assert [json.loads(line)["seq"] for line in done.stdout.splitlines()] == whole
    assert (done.returncode, done.stderr) == (0, "stirwatch: 1 damaged line was skipped\n")
    with Supplied(root) as run:
        assert [json.loads(line)["seq"] for line in run.store.lines_from(1)] == whole
        assert run.drops() == {"damaged_log_lines": 1}


def test_a_folder_that_was_found_in_order_is_looked_at_again_once_it_changes(in_memory):
    root = in_memory / "s"
    spared, *others = stock(root, 60, every_s=DAY_S / 20)
    for day in root.glob("*/2*"):
        os.utime(day, (0, time.time() - DAY_S))
    with Supplied(root, max_size="1800kB") as run:
        assert all(run.store._disk.catalogue.checked_folders().values()) and not run.removals
        for event in others[:40]:
            for path in files_of(run.store.event(event)):
                (root / path).unlink()
        [run.event() for _ in range(6)]
        assert len(files_of(run.store.event(spared))) == 5 and not run.removals


def test_no_byte_range_lock_is_needed_since_smb_shares_refuse_them(in_memory):
    """Another process holds the whole file, so each of SQLite's own locks would be refused."""
    stock(root := in_memory / "s", 3)
    hold = (
        f"import fcntl, sys; fcntl.lockf(file := open(sys.argv[1], 'r+'), {fcntl.LOCK_EX})\n"
        "print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, root / CATALOGUE], **pipes) as holder:
        assert holder.stdout.readline()
        inode = (root / CATALOGUE).stat().st_ino
        with Supplied(root) as run:
            records_well(run)
            assert len(run.ids()) == 4 and not run.problems.standing()
        assert (root / CATALOGUE).stat().st_ino == inode


@pytest.mark.parametrize(
    "locked", [CATALOGUE, "state/run.state", "events/*", "partial/*", "clips/*/*", "segments/*"]
)
def test_files_that_not_even_root_may_change_stop_nothing(full_store, tmp_path, locked):
    root = shutil.copytree(full_store, tmp_path / "s")
    done = subprocess.run(["chattr", "+i", *sorted(root.glob(locked))[:30]], capture_output=True)
    try:
        need(done.returncode == 0, f"leave to use chattr ({done.stderr})")
        with Supplied(root, max_size="1500kB") as run:
            records_well(run)
            assert run.ids(kept=True) == [11] and run.store.load_state("switch") == b"on"
            assert run.removals and "storage" not in run.problems.standing()
    finally:
        subprocess.run(["chattr", "-R", "-i", root], capture_output=True)


def spoil(root, chance):
    """Returns what it did. Half of it is done to the few files that storage itself needs."""
    vital = [*root.glob("state/*"), *root.glob("events/*"), *root.glob("partial/*")]
    footage = [*root.glob("*/2*"), *root.glob("*/2*/*")]
    path = chance.choice(sorted(chance.choice([vital or footage, footage])))
    harms = ["deleted", "read-only", "unreadable"]
    if path.is_file() and path.stat().st_size:
        harms += ["flipped", "flipped", "cut", "overwritten"]
    match harm := chance.choice(harms):
        case "deleted":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        case "read-only" | "unreadable":
            return path, harm
        case "flipped":
            for _ in range(chance.choice([1, 20])):
                flip(path, chance.randrange(path.stat().st_size), chance.randrange(8))
        case "cut":
            path.write_bytes(path.read_bytes()[: chance.randrange(path.stat().st_size)])
        case "overwritten":
            path.write_bytes(chance.randbytes(path.stat().st_size))
    return path, harm


def spoil_several(root, chance):
    done = [spoil(root, chance) for _ in range(chance.randint(1, 12))]
    for path, harm in sorted(done, reverse=True):
        if harm in ("read-only", "unreadable") and path.exists():
            path.chmod(0o550 if harm == "read-only" else 0)
    print(f"spoilt: {done}")
    return {path.name for path, _ in done}


def check_one_spoilt_copy(full_store, root, seed):
    shutil.copytree(full_store, root)
    spoilt = spoil_several(root, random.Random(seed))
    kept = [*root.glob("*/2*/*_11.mp4"), *root.glob("*/2*/*_11-*")]
    with unprivileged(), Supplied(root, max_size="2MB") as run:
        for _ in range(2):
            run.event()
        listed_in_the_end(run)
        records_well(run)
        assert "storage" not in run.problems.standing()
    if not {"kept.state", "catalogue.sqlite3"} <= spoilt:
        assert all(path.exists() for path in kept)


@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 400), marks=pytest.mark.slow)], ids=str
)
def test_whatever_is_damaged_deleted_or_locked_it_goes_on_recording(full_store, in_memory, seeds):
    for seed in seeds:
        with tempfile.TemporaryDirectory(dir=in_memory) as folder:
            check_one_spoilt_copy(full_store, Path(folder, "s"), seed)
