"""A crash between every two steps, and files cut at random lengths."""

import random
import shutil

import pytest

from stirwatch.recording.salvage import salvage
from stirwatch.storage import event_log
from tests.recording.numbered import play, unbroken
from tests.recording.rig import PATHS, Rig, named_files, stored_files
from tests.storage.invariants import check_folder
from tests.storage.power_cuts import PowerCuts, each_image

SHORT = {"recording": {"pre_roll": "1s", "post_roll": "0s"}}


def restart(root):
    with Rig(root, **SHORT) as rig:
        first_seq = rig.records[0]["seq"] if rig.records else rig.bus.next_seq
    assert rig.lifetime.exit_status == 0
    return rig, first_seq


def feed_in_step(rig, seconds, progress):
    """As in real time, where each fragment is down long before the next."""
    for _ in range(seconds * 2):
        rig.feed(0.5)
        rig.settle()
        progress["frame"] = rig.index - 1


@pytest.mark.parametrize("path", PATHS)
def test_a_crash_after_any_step_loses_nothing_announced(in_memory, monkeypatch, path):
    root, progress = in_memory / "s", {"event": None, "frame": 0}
    with monkeypatch.context() as watching:
        watching.setattr(event_log, "_GRACE_S", 30)
        rig = Rig(root, path, **SHORT)
        cuts = PowerCuts(root, watching, lambda: (list(rig.records), dict(progress)))
        with rig:
            rig.store._disk.log.file_bytes = 600
            rig.feed(2)
            first = rig.event(0.5)
            second = rig.start()
            rig.settle()
            progress.update(event=second, frame=rig.index - 1)
            feed_in_step(rig, 3, progress)
            rig.store.delete(first, "test")
            rig.end(second)
        cuts.close()
    assert cuts.steps > 80 and len(list((root / "events").iterdir())) > 1

    outcomes = set()
    for ending, (heard, progress) in each_image(cuts, root, monkeypatch):
        again, first_seq = restart(root)
        records, clips = check_folder(root)
        assert all(record["seq"] < first_seq for record in heard), "a seq was used again"
        if ending == "kill":
            assert [record["seq"] for record in records] == list(range(1, len(records) + 1))
        if lost := named_files(heard) - stored_files(root):
            assert lost == named_files(r for r in heard if r.get("event") == first)
        assert all(unbroken(clip.numbers) for clip in clips.values())
        if progress["event"] and progress["frame"] >= 45:
            (clip,) = [r for r in records if r["type"] == "clip" and r["event"] == second]
            assert clips[clip["path"]].numbers[-1] >= progress["frame"] - 13
        outcomes |= {record["type"] for record in again.records}
    assert outcomes == {"clip", "clip_failed", "snapshot", "motion_end"}


@pytest.fixture(scope="module", params=PATHS)
def killed(request, tmp_path_factory):
    """A folder as a kill leaves it, eight seconds into an event that began at frame 19."""
    folder = tmp_path_factory.mktemp("killed")
    with Rig(folder / "live", request.param, noise=20, **SHORT) as rig:
        rig.feed(2)
        rig.start(zones=("door",))
        feed_in_step(rig, 8, {})
        shutil.copytree(rig.root, folder / "copy")
    return folder / "copy"


def test_the_next_start_keeps_the_clip_and_closes_the_event(killed, tmp_path):
    rig, _ = restart(shutil.copytree(killed, tmp_path / "s"))
    clip, end = rig.records
    _, clips = check_folder(rig.root)
    played = clips[clip["path"]]
    assert (clip["type"], clip["interrupted"], clip["frames_dropped"]) == ("clip", True, None)
    assert played.numbers[-1] >= 89 and clip["start_s"] == played.numbers[0] / 10
    assert clip["duration_s"] == pytest.approx(len(played.numbers) / 10)
    assert (end["type"], end["reason"], end["zones"]) == ("motion_end", "interrupted", ["door"])
    assert end["offset_s"] == pytest.approx((played.numbers[-1] + 1) / 10)
    assert restart(rig.root)[0].records == []


def test_a_clip_cut_anywhere_loses_at_most_its_last_fragment(killed, tmp_path):
    (partial,) = (killed / "partial").iterdir()
    data, cut, chance = partial.read_bytes(), tmp_path / "cut.part", random.Random(0)
    for length in [0, 4, 40, 700, *chance.sample(range(len(data)), 40)]:
        fragments_begun = data[:length].count(b"moof")
        for padding in (b"", bytes(len(data))):
            cut.write_bytes(data[:length] + padding)
            facts = salvage(cut)
            if fragments_begun >= 2:
                numbers = play(cut).numbers
                assert unbroken(numbers) and len(numbers) >= (fragments_begun - 1) * 10
                assert facts.duration_s == pytest.approx(len(numbers) / 10)
            elif facts:
                assert len(play(cut).numbers) == 10


def test_every_file_cut_at_once(killed, tmp_path):
    for seed in range(15):
        root, chance = shutil.copytree(killed, tmp_path / str(seed)), random.Random(seed)
        for file in sorted(root.glob("*/*")):
            if file.is_file():
                file.write_bytes(file.read_bytes()[: chance.randrange(file.stat().st_size)])
        with Rig(root, **SHORT) as rig:
            rig.feed(2)
            event = rig.event(1)
            assert play(root / rig.store.event(event).clips[0]).numbers
        assert not list((root / "partial").iterdir())
        assert all(play(root / clip["path"]).numbers for clip in rig.find("clip"))
        assert event > 1 and len(rig.find("clip", event=event)) == 1
