"""SIGKILL at random moments of the real process, on both recording paths.

Events, activity and segments are being stored meanwhile, and events are kept and deleted.
"""

import json
import os
import random
import sys
import time
from contextlib import suppress
from datetime import datetime

import pytest

from stirwatch.model.errors import StirwatchError
from stirwatch.storage.browsing import Browser
from tests.recording.films import FPS, film, playing
from tests.recording.numbered import unbroken
from tests.recording.rig import PATHS
from tests.storage.invariants import check_folder, footage_named, footage_on_disk, used_bytes
from tests.support.videos import walker_frames
from tests.support.waiting import wait_until

KILLS = int(os.environ.get("STIRWATCH_KILLS", "100"))
MAY_LOSE_S = 2.0
WITH_SHORT_SEGMENTS = [
    sys.executable,
    "-c",
    "import sys; from stirwatch.cli.main import main; from stirwatch.recording import recorder;"
    "recorder.SEGMENT_S = 2.0; sys.exit(main())",
]


class Killer:
    """Remembers what each run had promised when it was killed."""

    def __init__(self, start, chance):
        self.heard, self.event_killed_at_s, self.runs = {}, {}, []
        self.kept, self.deleted, self.doubted = set(), set(), 0
        self._start, self._chance = start, chance

    def kill_while_it_starts(self):
        daemon = self._start(wait=False)
        time.sleep(self._chance.uniform(0.2, 0.8))
        daemon.kill()

    def kill_after(self, work):
        began_unix_s, daemon = time.time(), self._start()
        wait_until(lambda: daemon.status()["state"] != "starting", 120)
        first_seq = daemon.status()["last_seq"] + 1
        work(daemon)
        frames, asked_s = daemon.status()["counts"]["frames"], time.monotonic()
        daemon.process.kill()
        offset_s = frames / FPS + time.monotonic() - asked_s
        daemon.wait()
        self.runs.append((began_unix_s, time.time(), offset_s))
        for record in daemon.records:
            assert self.heard.setdefault(record["seq"], record) == record, "a seq was used again"
            if record["type"] == "motion_start" and record["seq"] >= first_seq:
                self.event_killed_at_s[record["event"]] = offset_s

    def make_events(self, daemon):
        for _ in range(self._chance.randint(1, 3)):
            daemon.request("trigger")
            time.sleep(self._chance.uniform(0.05, 2.2))
        events = sorted({start["event"] for start in daemon.find("motion_start")} - self.deleted)
        if events and self._chance.random() < 0.4:
            daemon.request("keep", event=(event := self._chance.choice(events)))
            self.kept.add(event)
        elif (others := sorted(set(events) - self.kept)) and self._chance.random() < 0.25:
            with suppress(StirwatchError):  # it is still being recorded
                daemon.request("delete", event=(event := self._chance.choice(others)))
                self.deleted.add(event)

    def wait_for_activity(self, daemon):
        """Its video is written in one burst, so the kill has to be aimed."""
        before, deadline_s = set(daemon.storage.glob("activity/*/*.jpg")), time.monotonic() + 20
        while set(daemon.storage.glob("activity/*/*.jpg")) <= before:
            assert time.monotonic() < deadline_s, "no activity was stored"
            time.sleep(0.005)
        self.doubted += 1


@pytest.mark.slow
@pytest.mark.timeout(3000)
@pytest.mark.parametrize("path", PATHS)
def test_a_hundred_kills(start_daemon, tmp_path, path):
    chance = random.Random(path)
    config = playing(
        film(tmp_path, path, walker_frames(30, walks=((2.0, 4.0),), fps=FPS)),
        events={"quiet_gap": "1.5s", "confirm": "20s"},  # so the walker is only ever activity
        recording={"pre_roll": "1s", "post_roll": "0.5s", "continuous": True},
    )
    killer = Killer(lambda **how: start_daemon(config, command=WITH_SHORT_SEGMENTS, **how), chance)
    for kill in range(KILLS):
        if kill % 7 == 3:  # and puts right the last kill
            killer.kill_while_it_starts()
        else:
            killer.kill_after(killer.wait_for_activity if kill % 7 == 5 else killer.make_events)

    config["recording"]["continuous"] = False
    daemon = start_daemon(config)
    daemon.wait_until_watching()
    assert daemon.stop() == 0
    records, played = check_folder(daemon.storage)
    assert [record["seq"] for record in records] == list(range(1, len(records) + 1))
    assert all(records[seq - 1] == each for seq, each in killer.heard.items()), "a record was lost"
    # With B-frames, a kill can fall between a frame and the few that are shown before it.
    assert all(unbroken(clip.numbers[:-3] or [0]) for clip in played.values())

    def of(kind, event=None):
        return [each for each in records if each["type"] == kind and each.get("event") == event]

    def last_frame_s(videos):
        return max((played[each["path"]].numbers[-1] / FPS for each in videos), default=0.0)

    lost_s = []
    for event, kill_s in killer.event_killed_at_s.items():
        (end,), clips = of("motion_end", event), of("clip", event)
        # An event that had ended needs its clip only as far as the post-roll.
        due_s = kill_s if end["reason"] == "interrupted" else min(kill_s, end["offset_s"] + 0.5)
        if not clips:
            assert of("clip_failed", event)
            lost_s.append(due_s - records[event - 1]["offset_s"])
        elif event not in killer.deleted:
            lost_s.append(due_s - last_frame_s(clips))
    began = {each["seq"]: datetime.fromisoformat(each["time"]).timestamp() for each in records}
    for from_s, until_s, kill_s in killer.runs:
        segments = [each for each in of("segment") if from_s <= began[each["seq"]] <= until_s]
        lost_s.append(kill_s - last_frame_s(segments))
    salvaged = sum(clip.get("interrupted", False) for clip in records if clip["type"] == "clip")
    counts = {kind: len(of(kind)) for kind in ("segment", "activity", "downtime")}
    counts |= {"kept": len(killer.kept), "deleted": len(killer.deleted), "salvaged": salvaged}
    counts["stored_bytes"] = used_bytes(daemon.storage)
    print(json.dumps({"path": path, **counts, "most_lost_s": round(max(lost_s), 2)}))
    assert salvaged >= KILLS * 0.25 and max(lost_s) <= MAY_LOSE_S
    assert sum(bool(each["snapshot"]) for each in of("activity")) >= killer.doubted > 0
    listed = {event.event: event.kept for event in Browser(daemon.storage).events(limit=10**6)}
    assert {event for event, kept in listed.items() if kept} == killer.kept != set()
    assert not killer.deleted & listed.keys()

    daemon = start_daemon(config | {"storage": {"max_size": "1MB"}})
    oldest_segment = daemon.storage / of("segment")[0]["path"]
    wait_until(lambda: not oldest_segment.exists(), what="retention")
    assert daemon.stop() == 0
    kept_files = footage_named(each for each in records if each.get("event") in killer.kept)
    assert kept_files <= footage_on_disk(daemon.storage)
