"""The owner keeps and deletes events."""

import shutil

import pytest

from stirwatch.model.archive import ChangeRefusedError, NotStoredError
from stirwatch.storage import clock, retention
from stirwatch.storage.layout import CATALOGUE
from tests.recording.rig import logged
from tests.storage.invariants import check_folder, footage_named, footage_on_disk, used_bytes
from tests.storage.stock import stock
from tests.storage.supply import Supplied
from tests.storage.volumes import unprivileged
from tests.support.daemon import stirwatch
from tests.support.waiting import wait_until


@pytest.mark.parametrize("lost", [[], [CATALOGUE], [CATALOGUE, "events"], ["state"]], ids=str)
def test_what_is_kept_outlasts_retention_and_what_is_deleted_stays_so(in_memory, lost):
    root = in_memory / "s"
    released, kept, deleted, *others = stock(root, 120)
    with Supplied(root) as run:
        for event in (released, kept, kept):
            run.store.keep(event, True, "test")
        run.store.keep(released, False, "test")
        run.store.delete(deleted, "test")
        files = run.store.event(kept).clips + run.store.event(kept).snapshots
    assert [record["type"] for record in run.records] == ["kept"] * 3 + ["deleted"]
    assert [(each.by, len(each.files)) for each in run.removals] == [("owner", 5)]
    for path in lost:
        (shutil.rmtree if (root / path).is_dir() else type(root).unlink)(root / path)
    with Supplied(root) as run:
        assert run.ids() == [released, kept, *others] and run.ids(kept=True) == [kept]
    with Supplied(root, max_size="1MB") as run:
        wait_until(lambda: run.store.usage().used_bytes < 10**6)
        assert run.ids()[0] == kept and run.ids()[1] > others[40]
        assert run.store.usage().kept_bytes >= 5 * 4096
    assert set(files) <= footage_on_disk(root)


def test_a_kept_event_holds_on_to_its_own_lines_of_the_log_and_no_others(in_memory):
    root = in_memory / "s"
    kept = stock(root, 1100)[3]
    with Supplied(root) as run:
        run.store.keep(kept, True, "test")
        before = run.store.event(kept)
    with Supplied(root, max_size="2MB") as run:
        wait_until(lambda: run.store.usage().used_bytes < 2 * 10**6)
    assert [record["event"] for record in logged(root) if record["seq"] < 5000] == [kept] * 5
    check_folder(root)
    shutil.rmtree(root / "state")
    with Supplied(root, max_size="2MB") as run:
        assert run.store.event(kept) == before


def test_max_age_spares_what_is_kept(in_memory, monkeypatch):
    monkeypatch.setattr(clock, "is_synchronised", lambda **_: True)
    monkeypatch.setattr(retention, "_AGE_CHECK_EVERY_S", 0)
    with Supplied(in_memory / "s", max_age="1h") as run:
        kept, _, _, _ = run.event(), run.event(), run.activity(), run.segment()
        run.store.keep(kept, True, "test")
        later_s = run.wall_clock() + 7200
        monkeypatch.setattr(retention.time, "time", lambda: later_s)
        run.problems.report("nudge", "")
        its_files = footage_named(record for record in run.records if record.get("event") == kept)
        wait_until(lambda: footage_on_disk(run.root) == its_files)


def test_keeping_is_refused_when_it_would_leave_too_little_room(in_memory):
    with Supplied(in_memory / "s", max_size="2MB") as run:
        with pytest.raises(ChangeRefusedError, match=r"too little room to record.*1\.5 MB"):
            for _ in range(40):
                run.store.keep(run.event(), True, "test")
        kept = run.ids(kept=True)
        later = [run.event() for _ in range(6)]
        assert run.ids(kept=True) == kept and later[0] not in run.ids()
    assert len(kept) > 5 and used_bytes(run.root) <= 2 * 10**6
    with Supplied(run.root, max_size="1MB") as run:  # less than what is kept
        assert run.store.event(run.event()).clips and run.ids(kept=True) == kept
    assert not run.find("clip_failed") + run.find("clip", interrupted=True)


def test_what_cannot_be_deleted_is_refused_with_the_reason(in_memory):
    with unprivileged(), Supplied(in_memory / "s") as run:
        locked, _, open_event = run.event(), run.segment(), run.start()
        for odd in (0, -1, 10**30, run.find("segment")[0]["seq"]):
            with pytest.raises(NotStoredError):
                run.store.delete(odd, "test")
        with pytest.raises(ChangeRefusedError, match="still being recorded"):
            run.store.delete(open_event, "test")
        before = run.store.event(locked)
        (run.root / before.clips[0]).parent.chmod(0o550)
        with pytest.raises(ChangeRefusedError, match=r"clips/.* is read-only"):
            run.store.delete(locked, "test")
        assert run.store.event(locked) == before and not run.find("deleted")


def test_the_commands_reach_the_daemon(start_daemon, short_dir):
    first, second, third = stock(short_dir / "camera/storage", 3)
    daemon = start_daemon()
    where = ("--socket", daemon.socket_path)
    done = stirwatch("keep", first, second, *where)
    assert (done.stderr, done.stdout) == ("", f"kept {first}\nkept {second}\n")
    assert daemon.request("keep", event=second, kept=False)["kept"] is False
    done = stirwatch("delete", 999, third, *where)
    assert (done.returncode, done.stdout) == (1, f"deleted {third}\n") and "999" in done.stderr
    daemon.wait_for("deleted", event=third, by="socket")
    _, *rows = stirwatch("events", "--dir", daemon.storage, "--kept").stdout.splitlines()
    assert [(row.split()[0], row.split()[-1]) for row in rows] == [(str(first), "(kept)")]
