"""What docs/storage.md promises of a folder after a start."""

from collections import Counter

from PIL import Image

from stirwatch.storage.browsing import Browser
from tests.recording.numbered import play
from tests.recording.rig import logged, named_files, stored_files


def check_folder(root):
    """Returns the log's records, and each clip as played."""
    records, files = logged(root), stored_files(root)
    seqs = [record["seq"] for record in records]
    assert seqs == sorted(set(seqs))
    lines = sum(len(path.read_bytes().splitlines()) for path in (root / "events").iterdir())
    assert lines == len(records), "a torn line was left"
    assert not list((root / "partial").iterdir())
    assert all(path.stat().st_size for path in root.rglob("*") if path.is_file())

    events = Browser(root).events(limit=10**6)
    assert files == {path for e in events for path in e.clips + e.snapshots + e.masks}
    assert all(event.duration_s is not None for event in events), "an event was left open"
    ends = Counter(record["event"] for record in records if record["type"] == "motion_end")
    assert all(ends[r["event"]] == 1 for r in records if r["type"] == "motion_start")
    assert max(Counter(r["path"] for r in records if "path" in r).values(), default=1) == 1
    for event in events:  # whole, or gone
        assert named_files(r for r in records if r.get("event") == event.event) <= files

    for path in files:
        if not path.endswith(".mp4"):
            with Image.open(root / path) as picture:
                picture.load()
    return records, {path: play(root / path) for path in files if path.endswith(".mp4")}
