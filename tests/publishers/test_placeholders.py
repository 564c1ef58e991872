"""Placeholders and `test-hook`, against real shells, real awk and a real HTTP server."""

import email
import json
import re
import subprocess
from pathlib import Path
from typing import get_args
from urllib.parse import parse_qs, unquote, urlsplit

import av
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from stirwatch.cli.main import main
from stirwatch.model.errors import ConfigError
from stirwatch.outputs.hooks.filling import filled_command, variables
from stirwatch.settings.hooks import RecordType
from stirwatch.settings.loader import parse_settings

AWKWARD = """Tür "A" & 'B'/?#%41+ $(id) {zones}\r\nX: y"""


@pytest.fixture
def try_hook(tmp_path, capfd):
    """Runs `stirwatch test-hook`, and returns its status and all that it printed."""

    def run(hook, *options, **config):
        config = {"camera": AWKWARD, "socket": {"path": "none.sock"}, "hooks": {"a": hook}} | config
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        status = main(["test-hook", "a", "--config", str(tmp_path / "config.yaml"), *options])
        return status, "".join(capfd.readouterr())

    return run


def test_a_name_stays_text_in_a_path_a_query_and_a_header(try_hook, server):
    hook = {"url": server.url + "/{camera}?a={camera}&b={time}", "headers": {"Title": "<{camera}>"}}
    status, printed = try_hook(hook)
    [request] = server.requests
    address = urlsplit(request.path)
    assert [unquote(level) for level in address.path.split("/")] == ["", "s3cret", AWKWARD]
    assert parse_qs(address.query) == {"a": [AWKWARD], "b": [json.loads(request.body)["time"]]}
    title = request.headers["Title"].encode("latin-1").decode()
    assert title == "<" + AWKWARD.replace("\r\n", " ") + ">" and "X" not in request.headers
    assert status == 0 and "200 OK" in printed and "thanks" in printed and "\x1b" not in printed


@settings(max_examples=25)
@given(st.text(" \t\n'\"\\$`;*(){}a#-", max_size=12))
def test_a_value_stays_text_in_a_shells_script_however_it_is_quoted(camera):
    script = r"""printf '%s\0' {camera} "it's {camera}" 'a "{camera}"' \'{camera} "\"{camera}" """
    command = filled_command(
        ["env", "sh", "-ec", script + '"$1"', "sh", "{camera}"], {"camera": camera}
    )
    printed = subprocess.check_output(command, env=variables({"camera": camera}), text=True)
    expected = [camera, f"it's {camera}", f'a "{camera}"', f"'{camera}", f'"{camera}', camera, ""]
    assert printed.split("\0") == expected


def test_a_file_reaches_a_shell_that_gets_no_environment(try_hook):
    hook = {"records": ["snapshot"], "command": ["env", "-i", "/bin/sh", "-c", "test -f '{file}'"]}
    assert try_hook(hook)[0] == 0


@given(st.text())
def test_a_value_stays_text_in_an_argument_of_json(camera):
    [_, word] = filled_command(["curl", '{"a": {"text": "at {camera}"}}'], {"camera": camera})
    assert json.loads(word) == {"a": {"text": f"at {camera}"}}


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        (["awk", "-F,", "{print $1}"], '{"type":"motion_start"\n'),
        (["awk", "{print}"], '"type":"motion_start","v":1'),
        (["sh", "-c", "camera=x; f() { echo ${camera}; }; f"], "x\n"),
        (
            ["echo", "%{http_code}", "a{2}", "{}", '{"a":{"b":1}}'],
            '%{http_code} a{2} {} {"a":{"b":1}}',
        ),
        (["echo", "{{camera}}", "{{{value}}}"], "{camera} {{value}}"),
    ],
)
def test_other_programs_braces_are_left_alone(try_hook, command, printed):
    status, said = try_hook({"command": command})
    assert status == 0 and printed in said


def test_the_manuals_telegram_hook_uploads_a_photo_in_a_form(try_hook, server):
    manual = (Path(__file__).parents[2] / "docs/hooks.md").read_text()
    example = yaml.safe_load(
        re.search(r"```yaml\n(hooks:\n  telegram.*?)```", manual, re.DOTALL)[1]
    )
    hook = example["hooks"]["telegram"]
    hook["url"] = hook["url"].replace("https://api.telegram.org", server.url)
    assert try_hook(hook, camera="Door", web={"public_url": "http://localhost/door"})[0] == 0
    [request] = server.requests
    assert parse_qs(urlsplit(request.path).query) == {
        "chat_id": ["CHAT_ID"],
        "caption": ["person at Door http://localhost/door"],  # a test has no event
    }
    heading = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    [part] = email.message_from_bytes(heading + request.body).get_payload()
    assert part.get_param("name", header="Content-Disposition") == "photo"
    assert part.get_filename() and part.get_payload(decode=True).startswith(b"\xff\xd8")


def test_every_type_of_record_can_be_tried(try_hook, server):
    types = list(get_args(RecordType))
    for each in types:
        assert try_hook({"url": server.url, "records": types}, "--type", each)[0] == 0
    assert [json.loads(request.body)["type"] for request in server.requests] == types


def test_a_clips_hook_is_tried_with_a_video_that_plays(try_hook, tmp_path):
    copy = tmp_path / "copy.mp4"
    assert try_hook({"records": ["clip"], "command": ["cp", "{file}", str(copy)]})[0] == 0
    with av.open(str(copy)) as video:
        assert list(video.decode(video=0))


def test_a_failed_test_shows_the_answer_and_is_not_repeated(try_hook, server):
    server.statuses = [503]
    status, printed = try_hook({"url": server.url})
    assert status == 1 and "answered 503" in printed and "thanks" in printed
    assert len(server.requests) == 1 and "s3cret" not in printed
    status, printed = try_hook({"command": ["cat"]}, hooks={"phone": {"command": ["cat"]}})
    assert status == 1 and "no hook is called 'a' (hooks: phone)" in printed


def test_a_link_needs_a_page():
    with pytest.raises(ConfigError, match="needs the web page"):
        parse_settings("web: {enabled: false}\nhooks: {a: {command: [echo, '{link}']}}")
