"""Activity, segments and further snapshots: stored as safely as clips, and removed before them."""

from pathlib import Path

import pytest

from stirwatch.model.clips import ActivityDraft
from stirwatch.model.records import Segment
from stirwatch.storage import event_log, waiting
from stirwatch.storage.clip_folder import ClipFolder
from stirwatch.storage.layout import CATALOGUE
from tests.recording.numbered import play, unbroken
from tests.recording.rig import logged
from tests.storage.invariants import check_folder, footage_named, footage_on_disk, used_bytes
from tests.storage.power_cuts import PowerCuts, each_image
from tests.storage.supply import Supplied, picture, video


def test_each_part_of_an_activity_has_a_record_and_the_first_has_the_snapshot(in_memory):
    with Supplied(in_memory / "s") as run:
        draft = run.draft()
        run.write(draft)
        run.write(draft)
        run.store.clip_failed(draft, "the third part was lost")
        (stored,) = run.store.activities()
    records, played = check_folder(run.root)
    first, second = records
    assert (first["part"], second["part"], second["snapshot"]) == (1, 2, None)
    assert (first["reason"], first["time"]) == ("faint", draft.record.time)
    assert first["video_s"] == pytest.approx(played[first["path"]].duration_s, abs=0.01)
    assert (stored.activity, stored.snapshot, stored.score) == (1, first["snapshot"], 1.5)
    assert [(part.part, part.path) for part in stored.parts] == [
        (record["part"], record["path"]) for record in records
    ]


def test_activity_whose_video_failed_keeps_its_record_and_snapshot(in_memory):
    with Supplied(in_memory / "s") as run:
        draft = run.draft()
        run.store.clip_failed(draft, "no keyframe")
        run.store.clip_failed(draft, "said twice")
        run.store.clip_failed(ActivityDraft(run.draft().record, None), "nor a picture")
        run.store.clip_failed(Segment(), "no keyframe")
    (pictured, bare), _ = check_folder(run.root)
    assert pictured["path"] is None and (run.root / pictured["snapshot"]).read_bytes() == picture()
    assert (bare["path"], bare["snapshot"], run.drops()) == (None, None, {"segments": 1})


def test_a_clock_that_stands_still_makes_no_names_collide(in_memory):
    for _ in range(2):
        run = Supplied(in_memory / "s")
        run.wall_clock = lambda: 0.0
        with run:
            run.segment(), run.segment(), run.activity()
    assert len(check_folder(run.root)[1]) == 6


def test_an_event_has_any_number_of_snapshots_with_the_start_and_the_peak_first(in_memory):
    with Supplied(in_memory / "s") as run:
        event = run.start()
        for moment in ("start", "zone", "object", "zone", "peak"):
            run.snapshot(event, moment, zones=("door",))
        run.settle()
        labels = [Path(path).stem.split("-")[-1] for path in run.store.event(event).snapshots]
    assert labels == ["start", "peak", "zone", "object", "zone2"]
    assert len(run.find("snapshot", zones=["door"])) == 5 and len(footage_on_disk(run.root)) == 10


def test_a_crash_after_any_step_loses_no_footage_and_no_keep(in_memory, monkeypatch):
    root, promised = in_memory / "s", []
    with monkeypatch.context() as watching:
        watching.setattr(event_log, "_GRACE_S", 30)
        run = Supplied(root)
        cuts = PowerCuts(root, watching, lambda: (list(run.records), list(promised)))
        with run:
            activity = run.activity()
            run.store.keep(activity["seq"], True, "test")
            promised.append(activity["seq"])
            run.segment()
        cuts.close()
    outcomes = set()
    for _, (heard, kept) in each_image(cuts, root, monkeypatch):
        with Supplied(root) as again:
            assert all(again.store.activity(each).kept for each in kept)
        records, played = check_folder(root)
        assert footage_named(heard) <= footage_on_disk(root)
        assert all(unbroken(each.numbers) for each in played.values())
        stored = [record for record in records if record["type"] == "activity"]
        assert [(r["reason"], r["time"], r["snapshot"]) for r in stored] in (
            [],
            [("faint", activity["time"], activity["snapshot"])],
        )
        outcomes |= {(record["type"], bool(record["path"])) for record in again.records}
    assert outcomes == {("activity", True), ("activity", False), ("segment", True)}


def test_segments_go_first_then_activity_then_events(in_memory):
    with Supplied(in_memory / "s", max_size="2MB") as run:
        for _ in range(3):
            run.event(), run.activity(), run.segment()
        while run.ids()[0] == 1:
            run.event()
    removed = [file for removal in run.removals for file in removal.files if "mp4" in file.path]
    assert [file.path.split("/")[0] for file in removed] == [
        *["segments"] * 3,
        *["activity"] * 3,
        "clips",
    ]
    assert {removal.by for removal in run.removals} == {"retention"}
    assert all(run.records[file.seq - 1]["path"] == file.path for file in removed)
    check_folder(run.root)


def test_segments_never_push_anything_else_out_and_their_lack_of_room_is_reported(in_memory):
    with Supplied(in_memory / "s", max_size="1500kB") as run:
        events = []
        while run.store.usage().used_bytes < 1_200_000:
            events.append(run.event())
        activity = run.activity()
        for _ in range(6):
            run.segment()
        assert "never pushes" in run.wait_for("health", problem="continuous_video")["detail"]
        assert run.ids() == events and run.store.activity(activity["seq"]).parts
        assert run.store.takes_clips and list(run.problems.standing()) == ["continuous_video"]
        for event in events[:5]:
            run.store.delete(event, "test")
        assert run.drops()["segments"] and run.store._disk.segments_wait_until_s
        run.store._disk.segments_wait_until_s = 0.0  # a minute later
        run.segment()
        run.wait_for("health", problem="continuous_video", ok=True)
    check_folder(run.root)


def test_an_open_segment_gives_way_to_an_event(in_memory):
    fragments, _ = video()
    with Supplied(in_memory / "s", max_size="1MB") as run:
        events = [run.event(), run.event()]
        segment = run.store.open_clip(Segment())
        while run.store.usage().used_bytes < 800_000:
            assert segment.append(fragments[-1])
            run.settle()
        events += [run.event(), run.event()]
        assert run.ids() == events
        segment.append(fragments[-1])
        run.event()
        assert not segment.append(fragments[-1]) and run.ids()[:4] == events
    assert used_bytes(run.root) <= 10**6


def test_endless_segments_leave_the_log_and_the_catalogue_small(in_memory):
    fragments, ending = video()
    with Supplied(in_memory / "s", max_size="1MB") as run:
        event, sizes = run.event(), []
        run.store._disk.log.file_bytes = 8000
        for _ in range(4):
            for _ in range(40):  # more lines than one file of this log holds
                segment = run.store.open_clip(Segment())
                segment.append(b"".join(fragments))
                segment.finish(ending)
                run.settle()
            sizes.append(used_bytes(run.root / "events") + used_bytes(run.root / "state"))
        before = run.store.event(event)
    assert len(run.find("segment")) == 160 and max(sizes) < sizes[0] + 12_000
    assert len(logged(run.root)) < 80
    check_folder(run.root)
    (run.root / CATALOGUE).unlink()
    with Supplied(run.root, max_size="1MB") as again:
        assert again.store.events() == [before]


def test_segments_that_wait_for_a_disk_take_no_memory_from_events(in_memory, monkeypatch):
    monkeypatch.setattr(waiting, "MAX_WAITING_CLIP_BYTES", 100_000)
    store = (run := Supplied(in_memory / "s")).store  # never started, so nothing is written
    taken = [store.open_clip(Segment()).append(bytes(10_000)) for _ in range(100)]
    assert taken == [True] * 5 + [False] * 95
    assert store.takes_clips and len(store._jobs) == 32 and run.drops() == {"segments": 68}


def test_a_growing_clip_is_read_as_far_as_it_plays(in_memory):
    fragments, ending = video()
    with Supplied(in_memory / "s") as run:
        clip = run.store.open_clip(event := run.start())
        assert run.store.growing_clips() == []
        for fragment in fragments:
            clip.append(fragment)
        run.settle()
        (growing,) = run.store.growing_clips()
        pieces = [run.store.read_growing(growing.path, at, 10**4) for at in range(0, 10**6, 10**4)]
        clip.finish(ending)
        assert run.store.read_growing(growing.path, 0, 100) is None
        assert run.store.growing_clips() == []
        assert run.wait_for("clip", event=event)["path"] == growing.path
    (copy := in_memory / "copy.mp4").write_bytes(b"".join(pieces))
    assert copy.read_bytes() == b"".join(fragments) and growing.whole_bytes == copy.stat().st_size
    assert unbroken(play(copy).numbers)


def test_a_scans_folder_takes_every_subject(in_memory):
    (fragments, ending), records, run = video(), [], Supplied(in_memory / "unused")
    folder, draft = ClipFolder(in_memory / "clips", records.append, lambda _: "alike"), run.draft()
    for subject in (7, draft, draft, Segment(offset_s=60.0)):
        clip = folder.open_clip(subject)
        assert all(map(clip.append, fragments))
        clip.finish(ending)
    for subject in (7, draft, run.draft(), Segment()):
        folder.clip_failed(subject, "lost")
    kinds = ["clip", "activity", "activity", "segment", "clip_failed", "activity"]
    assert [record.type for record in records] == kinds
    assert all(unbroken(play(record.path).numbers) for record in records[:4])
    assert len({record.path for record in records[:4]}) == 4 and records[-1].path is None
    assert [Path(records[n].snapshot).read_bytes() for n in (1, -1)] == [picture()] * 2
