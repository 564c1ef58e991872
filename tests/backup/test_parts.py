"""Settings, names and the bookkeeping, by themselves."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stirwatch.model.errors import ConfigError
from stirwatch.model.records import Armed, Clip, Snapshot
from stirwatch.outputs.backup.backlog import Backlog, Kind
from stirwatch.outputs.backup.ledger import Ledger
from stirwatch.outputs.backup.names import camera_folder
from stirwatch.settings.loader import parse_settings


def backup_to(to):
    return parse_settings(json.dumps({"backup": {"to": to}})).backup


@pytest.mark.parametrize("to", ["/mnt/not/there", "/mnt/a:b", "~/copies"])
def test_a_path_is_a_folder(to):
    assert backup_to(to).folder.is_absolute()


@pytest.mark.parametrize(
    "to", ["nas:", "my nas:/srv/x", "drive,shared_with_me:x", ":sftp,host=h:x"]
)
def test_a_name_and_a_colon_are_a_remote(to):
    assert backup_to(to).folder is None


@pytest.mark.parametrize(
    "to", ["sftp://me:secret@nas/x", "secret/copies", "./secret", "", "-secret:"]
)
def test_anything_else_is_refused_with_the_cure_and_is_not_quoted(to):
    with pytest.raises(ConfigError, match=r"backup\.to: .*NAME:PATH") as refusal:
        backup_to(to)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("camera", "folder"),
    [
        ("Front door", "Front door"),
        ("Küche", "Küche"),
        ("../../etc", "_._.._etc"),
        ("..", "__"),
        ('a:b*c?"d"', "a_b_c__d_"),
        ("yard.", "yard_"),
        ("aux", "_aux"),
        ("COM1.left", "_COM1.left"),
        ("console", "console"),
    ],
)
def test_a_camera_s_folder_is_its_name_where_fat_and_smb_allow(camera, folder):
    assert camera_folder(camera) == folder


@given(st.text(min_size=1, max_size=64))
def test_any_name_gives_one_visible_folder(camera):
    folder = camera_folder(camera)
    assert re.fullmatch(r'(?![. ])[^\0-\x1f<>:"/\\|?*]+(?<![. ])', folder)
    assert len(folder.encode()) <= 255


class Log:
    def __init__(self):
        self.records, self.states = [], {}
        self.load_state, self.save_state = self.states.get, self.states.__setitem__

    def lines_from(self, seq):
        return (record.line() for record in self.records if record.seq >= seq)


STEPS = ["snapshot", "clip", "other", "leap", "copy", "fail", "remove", "save", "restart", "kill"]


@given(st.lists(st.sampled_from(STEPS), max_size=60), st.randoms(use_true_random=False))
def test_no_order_of_copies_failures_and_restarts_forgets_a_file(steps, random):
    log, kinds, next_seq, owed = Log(), [Kind("snapshot"), Kind("clip")], 1, set()

    def start():
        backlog = Backlog(kinds, Ledger(log, "/nas", next_seq))
        backlog.read_log(log, next_seq)
        return backlog

    backlog = start()
    for step in steps:
        path = f"top/day/{next_seq}"
        head = {"seq": next_seq, "camera": "yard", "time": "2027-01-02T03:04:05+00:00"}
        if record := {
            "snapshot": Snapshot(event=1, moment="start", path=path, **head),
            "clip": Clip(event=1, path=path, duration_s=1, size_bytes=1, **head),
            "other": Armed(armed=True, by="web", **head),
        }.get(step):
            log.records.append(record)
            owed |= {path} if backlog.add(record) else set()
            next_seq += 1
        elif step == "leap":
            next_seq += 1000
        elif step in ("copy", "fail") and (file := backlog.take([random.choice(kinds)])):
            if step == "copy":
                backlog.settle(file)
                owed.discard(file.path)
            else:
                backlog.put_back(file, set_aside=random.random() < 0.5)
        elif step == "remove" and owed:
            owed.remove(path := random.choice(sorted(owed)))
            assert backlog.give_up([path]) == [path]
        elif step == "save":
            backlog.save()
        elif step == "restart":
            waiting = backlog.measure(kinds)[0]
            backlog.save()
            backlog = start()
            assert backlog.measure(kinds)[0] == waiting
        elif step == "kill":
            backlog = start()
    while file := backlog.take(kinds):
        backlog.settle(file)
        owed.discard(file.path)
    assert not owed
    backlog.save()
    assert start().measure(kinds)[0] == 0
    assert all(len(spans) <= 1 for spans in json.loads(log.states["backup"])["settled"].values())
