"""What docs/storage.md promises of a folder after a start."""

from collections import Counter

from PIL import Image

from stirwatch.storage.browsing import Browser
from stirwatch.storage.layout import FOOTAGE_FOLDERS
from tests.recording.numbered import play
from tests.recording.rig import logged


def footage_on_disk(root):
    paths = (path for folder in FOOTAGE_FOLDERS for path in (root / folder).rglob("*"))
    return {str(path.relative_to(root)) for path in paths if path.is_file()}


def footage_named(records):
    keys = ("path", "mask", "snapshot")
    return {record[key] for record in records for key in keys if record.get(key)}


def footage_listed(root):
    browser, paths = Browser(root), set()
    for day, _ in browser.days():
        timeline = browser.timeline(day)
        paths |= {path for e in timeline.events for path in e.clips + e.snapshots + e.masks}
        paths |= {each.snapshot for each in timeline.activity if each.snapshot}
        parts = [*timeline.segments, *(part for a in timeline.activity for part in a.parts)]
        paths |= {part.path for part in parts if not part.removed}
    return paths


def used_bytes(root):
    return sum(file.stat().st_size for file in root.rglob("*") if file.is_file())


def check_folder(root):
    """Returns the log's records, and each video as played."""
    records, files = logged(root), footage_on_disk(root)
    seqs = [record["seq"] for record in records]
    assert seqs == sorted(set(seqs))
    lines = sum(len(path.read_bytes().splitlines()) for path in (root / "events").iterdir())
    assert lines == len(records), "a torn line was left"
    assert not list((root / "partial").iterdir())
    assert all(path.stat().st_size for path in root.rglob("*") if path.is_file())

    events = Browser(root).events(limit=10**6)
    assert files == footage_listed(root)
    assert files <= footage_named(records), "a file has no record"
    assert all(event.duration_s is not None for event in events), "an event was left open"
    ends = Counter(record["event"] for record in records if record["type"] == "motion_end")
    assert all(ends[r["event"]] == 1 for r in records if r["type"] == "motion_start")
    assert max(Counter(p for r in records for p in footage_named([r])).values(), default=1) == 1
    for event in events:  # whole, or gone
        assert footage_named(r for r in records if r.get("event") == event.event) <= files

    for path in files:
        if not path.endswith(".mp4"):
            with Image.open(root / path) as picture:
                picture.load()
    return records, {path: play(root / path) for path in files if path.endswith(".mp4")}
