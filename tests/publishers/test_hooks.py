"""Hooks against real programs and a real HTTP server on loopback."""

import asyncio
import json
import re
import sys
from pathlib import Path
from typing import get_args

import pytest
import yaml

from stirwatch.model import records as kinds
from stirwatch.model.errors import ConfigError
from stirwatch.model.records import Record
from stirwatch.outputs.hooks.dispatcher import HookDispatcher
from stirwatch.outputs.hooks.hook import MAX_WAITING
from stirwatch.settings.hooks import RecordType
from stirwatch.settings.loader import parse_settings
from tests.support.broker import free_port
from tests.support.parts import Parts
from tests.support.site import LEFT, RIGHT, zones
from tests.support.waiting import wait_until


def run_hook(hook, records, until, **config):
    """Publishes the records, and returns the parts once `until(parts)` holds."""
    parts = Parts(json.dumps({"hooks": {"mine": hook}, **config}))

    async def scenario():
        hooks, loop = (
            HookDispatcher(parts.problems, parts.stats, lambda: ""),
            asyncio.get_running_loop(),
        )
        hooks.reconfigure(parts.settings)
        parts.bus.subscribe(lambda record: loop.call_soon(hooks.on_record, record))
        for record in records:
            parts.bus.publish(record)
        await asyncio.to_thread(wait_until, lambda: until(parts))
        await hooks.close()

    asyncio.run(scenario())
    return parts


def succeeded(times):
    return lambda parts: parts.counts().get("hook_calls") == times


def problem(parts):
    return parts.problems.standing().get("hook:mine")


def test_the_manuals_phone_notification_sends_the_first_snapshot(start_daemon, still, server):
    manual = (Path(__file__).parents[2] / "docs/hooks.md").read_text()
    example = yaml.safe_load(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    example["hooks"]["phone"]["url"] = server.url
    daemon = start_daemon(still)
    daemon.wait_until_watching()
    daemon.reload(still | example)
    wait_until(lambda: daemon.status()["counts"].get("reloads"))
    daemon.request("trigger")
    event, page = daemon.wait_for("motion_end")["event"], daemon.status()["web_url"]
    wait_until(lambda: server.requests)
    assert daemon.stop() == 0
    [(method, _, headers, body, _)] = server.requests
    assert (method, headers["Title"]) == ("PUT", "Motion at test")
    assert headers["Click"] == f"{page}#/event/{event}"
    assert body == (daemon.storage / daemon.find("snapshot")[0]["path"]).read_bytes()
    assert (headers["Content-Type"], headers["Filename"]) == ("image/jpeg", "motion.jpg")


def test_a_command_gets_the_record_and_its_arguments_untouched(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    script = (
        "import json, os, sys; seen = [sys.argv[2:], json.load(sys.stdin), dict(os.environ)];"
        "json.dump(seen, open(sys.argv[1], 'w'))"
    )
    command = [sys.executable, "-c", script, str(tmp_path / "seen"), "$HOME; *", "@{file}"]
    clip = kinds.Clip(event=1, path="clips/a.mp4", duration_s=1, size_bytes=1)
    hook = {"records": ["clip"], "command": command}
    run_hook(hook, [kinds.MotionStart(), clip], succeeded(1), storage={"dir": str(tmp_path)})
    arguments, record, environment = json.loads((tmp_path / "seen").read_text())
    assert arguments == ["$HOME; *", f"@{tmp_path}/clips/a.mp4"]
    assert (record["type"], record["seq"]) == ("clip", 2)
    assert "NOTIFY_SOCKET" not in environment


def test_a_timeout_kills_the_command_with_its_children(tmp_path):
    command = ["sh", "-c", 'sleep 99 & echo $! > "$0"; wait', str(tmp_path / "pid")]
    parts = run_hook({"command": command, "timeout": "2s"}, [kinds.MotionStart()], problem)
    assert "not done within 2 s" in problem(parts)
    child = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline")
    wait_until(lambda: not child.exists() or not child.read_bytes(), 20)


def test_a_flood_meets_bounded_concurrency_and_a_bounded_queue(tmp_path):
    started = tmp_path / "started"
    started.touch()
    hook = {"command": ["sh", "-c", 'echo >> "$0"; sleep 99', str(started)], "concurrency": 3}
    parts = run_hook(hook, [kinds.MotionStart()] * 500, lambda _: started.stat().st_size >= 3)
    assert started.stat().st_size == 3
    assert parts.drops()["hook_calls"] >= 500 - MAX_WAITING - 3


def test_passing_failures_are_retried_and_final_ones_are_not(server):
    server.statuses = [503, 200, 404, 500, 500, 200]
    parts = run_hook({"url": server.url, "retries": 1}, [kinds.MotionStart()] * 4, succeeded(2))
    assert [json.loads(each.body)["seq"] for each in server.requests] == [1, 1, 2, 3, 3, 4]
    assert parts.drops() == {"hook_calls": 2} and not problem(parts)


def test_a_failure_is_a_health_problem_that_keeps_the_url_secret(caplog):
    hook = {"url": f"http://me:s3cret@127.0.0.1:{free_port()}/s3cret", "retries": 0}
    parts = run_hook(hook, [kinds.MotionStart()], problem)
    assert "can't connect" in problem(parts) and "s3cret" not in caplog.text


def test_a_zone_filter_follows_the_event_into_its_files(server):
    records = [
        kinds.MotionStart(zones=("left",)),
        kinds.ClipFailed(event=1, reason="a"),
        kinds.MotionUpdate(event=1, zones=("left", "right")),
        kinds.ClipFailed(event=1, reason="b"),
    ]
    hook = {"url": server.url, "zones": ["right"], "records": ["motion_start", "clip_failed"]}
    run_hook(hook, records, succeeded(2), **zones(left=LEFT, right=RIGHT))
    assert [json.loads(each.body)["seq"] for each in server.requests] == [1, 4]


def test_every_record_type_can_be_chosen():
    assert kinds.Health in Record.__subclasses__()
    tags = {kind.__struct_config__.tag for kind in Record.__subclasses__()}
    assert tags == set(get_args(RecordType))


@pytest.mark.parametrize(
    ("hook", "cause"),
    [
        ("{}", "either `command` or `url`"),
        ("{command: ['echo hello']}", "its own item"),
        ("{command: [./notify]}", "full path"),
        ("{command: [cat, '{file}']}", "only snapshot and clip"),
        ("{command: [cat], records: [motion_stat]}", "motion_start"),
        ("{command: [cat], zones: [drvie]}", "no zone is called"),
        ("{command: [cat], objects: [people]}", "one of person, vehicle, animal"),
        ("{command: [echo, '{camra}']}", r"command.1: .* did you mean \{camera\}"),
        ("{url: 'http://localhost/{nonsense}'}", r"write \{\{nonsense\}\}"),
        ("{url: 'http://localhost/', headers: {A: '{Zone}'}}", "headers.A: .* not a placeholder"),
        ("{url: 'http://{camera}.lan/'}", "part of the host"),
        ("{url: 'http://localhost/{file}', records: [clip]}", "use `body: file`"),
        ("{url: 'http://localhost/', form_field: photo}", "without `body: file`"),
        ("{command: [cat], method: put}", "for a `url`"),
        ("{url: localhost/x}", "an address like"),
        ('{url: "http://localhost", headers: {A: "b\\nC: d"}}', "one-line"),
    ],
)
def test_bad_settings_name_their_cause(hook, cause):
    with pytest.raises(ConfigError, match=cause):
        parse_settings(f"hooks: {{mine: {hook}}}")
