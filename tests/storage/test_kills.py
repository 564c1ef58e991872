"""SIGKILL at random moments of the real process, on both recording paths."""

import json
import random
import time

import pytest

from tests.recording.films import FPS, film, playing, still
from tests.recording.numbered import unbroken
from tests.recording.rig import PATHS
from tests.storage.invariants import check_folder
from tests.support.waiting import wait_until

MAY_LOSE_S = 2.0


@pytest.mark.slow
@pytest.mark.parametrize("path", PATHS)
def test_a_hundred_kills(start_daemon, tmp_path, path):
    chance = random.Random(path)
    config = playing(
        film(tmp_path, path, still(30)),
        events={"quiet_gap": "1.5s"},
        recording={"pre_roll": "1s", "post_roll": "0.5s"},
    )
    heard, killed_at_s = {}, {}
    for _ in range(100):
        if chance.random() < 0.15:  # while it starts, and puts right the last kill
            daemon = start_daemon(config, wait=False)
            time.sleep(chance.uniform(0.2, 0.8))
            daemon.kill()
            continue
        daemon = start_daemon(config)
        wait_until(lambda: daemon.status()["state"] != "starting", 120)  # noqa: B023
        first_seq = daemon.status()["last_seq"] + 1
        for _ in range(chance.randint(1, 3)):
            daemon.request("trigger")
            time.sleep(chance.uniform(0.05, 2.2))
        frames, asked_s = daemon.status()["counts"]["frames"], time.monotonic()
        daemon.process.kill()
        offset_s = frames / FPS + time.monotonic() - asked_s
        daemon.wait()
        for record in daemon.records:
            assert heard.setdefault(record["seq"], record) == record, "a seq was used again"
            if record["type"] == "motion_start" and record["seq"] >= first_seq:
                killed_at_s[record["event"]] = offset_s

    daemon = start_daemon(config)
    daemon.wait_until_watching()
    assert daemon.stop() == 0
    records, played = check_folder(daemon.storage)
    assert [record["seq"] for record in records] == list(range(1, len(records) + 1))
    assert all(records[seq - 1] == record for seq, record in heard.items()), "a record was lost"
    # With B-frames, a kill can fall between a frame and the few that are shown before it.
    assert all(unbroken(clip.numbers[:-3]) for clip in played.values())

    def of(event, kind):
        return [
            record for record in records if (record["type"], record.get("event")) == (kind, event)
        ]

    lost_s = []
    for event, kill_s in killed_at_s.items():
        (end,), clips = of(event, "motion_end"), of(event, "clip")
        # An event that had ended needs its clip only as far as the post-roll.
        due_s = kill_s if end["reason"] == "interrupted" else min(kill_s, end["offset_s"] + 0.5)
        if clips:
            lost_s.append(due_s - played[clips[0]["path"]].numbers[-1] / FPS)
        else:
            assert of(event, "clip_failed")
            lost_s.append(due_s - records[event - 1]["offset_s"])
    salvaged = sum(record.get("interrupted", False) for record in records)
    summary = {"events": len(lost_s), "clips": len(played), "salvaged": salvaged}
    print(json.dumps({"path": path, **summary, "most_lost_s": round(max(lost_s), 2)}))
    assert salvaged >= 30 and max(lost_s) <= MAY_LOSE_S
