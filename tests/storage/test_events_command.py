"""`stirwatch events`."""

import json
import subprocess
import time
from datetime import datetime, timedelta

import pytest

from stirwatch.cli.main import main
from stirwatch.model.records import MotionEnd, MotionUpdate
from stirwatch.storage.browsing import Browser
from tests.recording.rig import Rig, logged
from tests.storage.stock import stock
from tests.storage.supply import Supplied
from tests.support.daemon import STIRWATCH, stirwatch
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """An event every five minutes for 50 hours, the last of them 450 s ago."""
    root = tmp_path_factory.mktemp("stock") / "s"
    stock(root, 600, until_s=time.time() - 150)
    return root


@pytest.fixture
def events(capsys):
    """The command's exit status, lines and complaints."""

    def run(*arguments):
        status = main(["events", *map(str, arguments)])
        printed = capsys.readouterr()
        return status, printed.out.splitlines(), printed.err

    return run


def starts(root):
    return [record for record in logged(root) if record["type"] == "motion_start"][::-1]


def test_since_takes_a_time_of_day_a_duration_or_a_day(stocked, events):
    now = datetime.now().replace(microsecond=0)
    earlier, later = (now.replace(second=0) + timedelta(hours=hours) for hours in (-2, 2))
    yesterday = (now - timedelta(days=1)).replace(hour=0, minute=0, second=0)
    for text, moment in {
        f"{earlier.hour}:{earlier:%M}": earlier,
        f"{later:%H:%M}": later - timedelta(days=1),
        "8h": now - timedelta(hours=8),
        "1h 30min ago": now - timedelta(minutes=90),
        "Yesterday": yesterday,
        "yesterday 22:00": yesterday.replace(hour=22),
        f"{earlier:%F %H:%M}": earlier,
        earlier.astimezone().isoformat(): earlier,
    }.items():
        right = [
            start["event"]
            for start in starts(stocked)[::-1]
            if datetime.fromisoformat(start["time"]) >= moment.astimezone()
        ]
        for options in (["-n", 0], ["--type", "motion_start"]):
            _, lines, _ = events("--dir", stocked, "--json", "--since", text, *options)
            assert [json.loads(line)["event"] for line in lines] == right, text
    assert "22:00, 8h" in stirwatch("events", "--since", "25:00").stderr


def test_every_filter_works_on_records(in_memory, events):
    with Supplied(in_memory / "s") as run:
        visitor = run.start(zones=("street",))
        run.write(visitor)
        run.bus.publish(MotionUpdate(event=visitor, zones=("street", "door")))
        run.bus.publish(MotionEnd(event=visitor, objects=("person",)))
        van, last = (run.event(objects=("vehicle",), zones=("street",)) for _ in range(2))
        run.activity()
        run.problems.report("mqtt", "down")

    def found(*options):
        _, lines, _ = events("--dir", run.root, "--json", *options)
        return [json.loads(line).get("event") for line in lines]

    assert (
        found("--type=clip", "--zone=door") == found("--type=clip", "--object=person") == [visitor]
    )
    assert found("--type=clip", "--object=vehicle", "--day=today") == [van, last]
    assert found("--type=clip", "-n", 1) == [last] and found("--type=clip", "--day=yesterday") == []
    assert found("--type=activity", "--type=health", "--zone=door") == [None]
    assert found("--object=vehicle") == [van, last] and found("--activity") == [
        visitor,
        van,
        last,
        None,
    ]
    _, table, _ = events("--dir", run.root, "--activity", "--zone=door")
    assert table[0].split() == ["EVENT", "START", "LENGTH", "ZONES", "OBJECTS", "CLIP"]
    assert "street, door  person " in table[1] and table[2].endswith(".mp4 (activity: faint)")
    assert "invalid choice: 'clips'" in stirwatch("events", "--type=clips").stderr


def test_a_mistyped_zone_is_named(stocked, events, tmp_path):
    for options in ([], ["--type=clip"]):
        status, _, said = events("--dir", stocked, "--zone=Dorr", *options)
        assert status == 1 and "'Dorr'; did you mean 'door'?" in said
    assert "the zones are: door, drive, garden" in events("--dir", stocked, "--zone=attic")[2]
    (config := tmp_path / "stirwatch.yaml").write_text(
        f"storage: {{dir: {stocked}}}\n"
        "detection: {zones: {door2: {points: [[0, 0], [1, 0], [1, 1]]}}}"
    )
    assert events("--config", config, "--zone=door2") == (0, [], "No events.\n")
    status, _, said = events("--config", config, "--zone=attic")
    assert status == 1 and "no zone called 'attic'" in said


def test_a_stop_a_kill_and_disarmed_time_are_listed_among_the_events(
    start_daemon, short_dir, events
):
    stock(short_dir / "camera/storage", 1)
    began_s = time.time()
    daemon = start_daemon()
    daemon.request("disarm"), daemon.request("arm")
    daemon.stop()
    daemon = start_daemon()
    daemon.wait_for("downtime", cause="stopped")
    daemon.kill()
    daemon = start_daemon()
    daemon.wait_for("downtime", cause="crash")
    daemon.stop()
    _, (_, event, *blind), _ = events("--dir", daemon.storage, "--since=1h")
    blind = [row for row in blind if row.split()[0] == "blind"]
    assert event.split()[0] == "1" and all(time.strftime("%Y-") in row for row in blind)
    assert ["disarmed, until" in blind[0], "was stopped, until" in blind[1]] == [True, True]
    assert ["start is unknown" in row for row in blind] == [False, False, True]
    assert "cause" not in "".join(events("--dir", daemon.storage, "--json")[1])
    listed = map(json.loads, events("--dir", daemon.storage, "--json", "--blind")[1])
    times_s = [
        each[key] for each in listed for key in ("from_unix_s", "until_unix_s") if key in each
    ]
    assert len(times_s) == 6 and all(began_s - 1 < each < time.time() for each in times_s)


def test_events_lists_and_filters(stocked):
    table = stirwatch("events", "--dir", stocked).stdout.splitlines()
    assert len(table) == 21 and table[-1].split()[0] == "2996" and table[-1].endswith(".mp4")
    day = Browser(stocked).days()[1][0]
    done = stirwatch("events", "--dir", stocked, "--json", "--zone=drive", "--since", day, "-n", 0)
    assert [json.loads(line)["event"] for line in done.stdout.splitlines()][::-1] == [
        s["event"] for s in starts(stocked) if s["zones"] == ["drive"] and s["time"] >= day
    ]
    done = stirwatch("events", "--dir", stocked, "--from-seq=2980", "--type=clip", "--zone=drive")
    (line,) = done.stdout.splitlines()
    assert "event 2986" in line and ".mp4" in line


def test_events_names_the_cause(tmp_path):
    done = stirwatch("events", "--dir", tmp_path)
    assert done.returncode == 1 and "nothing is stored in" in done.stderr
    assert "YYYY-MM-DD" in stirwatch("events", "--day", "2/1/2027").stderr


def test_events_follows_across_segments(tmp_path):
    printed = tmp_path / "printed"
    with Rig(tmp_path / "s", storage={"max_size": "1MB"}) as rig, printed.open("w") as out:
        command = [*STIRWATCH, "events", "--dir", rig.root, "--follow", "--json"]
        with subprocess.Popen(command, stdout=out) as follower:

            def publish():
                rig.problems.report("nudge", "x" * 100)
                rig.problems.clear("nudge")

            try:
                publish()
                wait_until(lambda: publish() or printed.stat().st_size)
                for _ in range(200):
                    publish()
                wait_until(lambda: f'"seq":{len(rig.records)},' in printed.read_text())
            finally:
                follower.terminate()
    followed = list(map(json.loads, printed.read_text().splitlines()))
    assert followed == rig.records[-len(followed) :] and followed[0]["seq"] > 2
    assert len(list((rig.root / "events").iterdir())) > 1
