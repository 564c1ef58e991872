"""No message quotes a credential, and a password is read as typed or refused with the cure."""

import json
import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stirwatch.model.errors import ConfigError
from stirwatch.settings.loader import parse_settings
from stirwatch.settings.root import Settings
from stirwatch.settings.schema import fields_of, shape_of
from tests.support.waiting import wait_until

MARK = "zq7xk"  # in every piece of the secret, and in no message of ours
URL = f"rtsp://admin:{MARK}2@cam/stream"
CARRIERS = [
    "rtsp://admin:{}@cam:554/stream",
    "http://cam/video.cgi?user=admin&pwd={}",
    "https://hooks.example/{}",
    "admin:{}@cam/stream",
    ":sftp,host=nas,pass={}:camera",
]
# What a section needs before it looks at its other keys.
BESIDE = {
    "source": ["", "type: file, ", "type: usb, ", "type: url, url: 'rtsps://cam', "],
    "mqtt": ["", "tls: true, "],
    "hooks": ["", "url: 'http://relay', "],
}


def places(shape, section=""):
    """Documents with a % wherever a value or a key can be typed."""
    yield "%"
    if shape.is_section:
        yield from ("{%}", "{%: 1}")
        for key, (_, inner) in fields_of(shape.kind).items():
            for beside in BESIDE.get(section, [""]):
                if f"{key}:" not in beside:
                    yield from (f"{{{beside}{key}: {p}}}" for p in places(inner, section or key))
    elif shape.kind is dict:
        yield from ("{%}", "{%: 1}", "{%: {points: [[0, 0], [1, 0], [1, 1]]}}")
        yield from (f"{{a: {p}}}" for p in places(shape_of(shape.args[1]), section))
    elif shape.kind is tuple:
        yield from (f"[{p}]" for p in places(shape_of(shape.args[0]), section))


PLACES = list(places(shape_of(Settings)))
SECRETS = st.lists(st.sampled_from([*string.punctuation, " ", "ü", "//", ": "]), max_size=3).map(
    lambda signs: MARK + "".join(sign + MARK for sign in signs)
)


def refusal(text):
    try:
        parse_settings(text)
    except ConfigError as error:
        return str(error)
    return ""


def test_an_address_typed_anywhere_is_never_quoted():
    assert len(PLACES) > 200
    assert [place for place in PLACES if MARK in refusal(place.replace("%", URL))] == []


@settings(max_examples=600)
@given(st.sampled_from(PLACES), st.sampled_from(CARRIERS), SECRETS)
def test_nor_is_any_form_of_it_with_any_password(place, carrier, secret):
    assert MARK not in refusal(place.replace("%", json.dumps(carrier.format(secret))))


@settings(max_examples=300)
@given(
    st.sampled_from(["source:\n  type: %", "source: {path: %}", "mqtt: {password: %}", "%: 1"]),
    st.sampled_from(CARRIERS),
    SECRETS.filter(lambda secret: ": " not in secret),
)
def test_nor_the_pieces_that_yaml_makes_of_it_unquoted(place, carrier, secret):
    assert MARK not in refusal(place.replace("%", carrier.format(secret)))


@pytest.mark.parametrize(
    "text",
    [
        "mqtt: {port: hunter2}",
        "mqtt: {tls: swordfish}",
        "mqtt: {port: 20240613}",
        "mqtt: {username: a, password hunter2}",
        "mqtt: {username: a, password: x,swordfish}",
        "mqtt:\n  port: 1883\n    password hunter2",
        "mqtt:\n  password=hunter2: 1",
        "camera: !hunter2!x",
        "a: &hunter2 1\nb: &hunter2 2",
        "source: {type: 'admin:hunter2'}",
        "hooks: {a: {url: 'http://h', headers: {'Authorization: Bearer hunter2': x}}}",
        "hooks: {a: {command: ['curl -u me:hunter2 relay']}}",
    ],
)
def test_a_password_by_itself_is_not_quoted(text):
    assert refusal(text)
    assert not re.search("hunter2|swordfish|20240613", refusal(text))


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("source: {type: picamerra}", "'picamerra'"),
        ("storage: {max_size: '1,5GB'}", "'1,5GB'"),
        ("source: {type: file, path: /srv/cam1/no.mp4}", "/srv/cam1/no.mp4"),
        ("mqtt: {password: password}", "a password needs a `username`"),
        ("privacy: {Tür & Tor: {}}", "privacy.Tür & Tor"),
    ],
)
def test_what_is_plainly_no_credential_is_still_named(text, quoted):
    assert quoted in refusal(text)


@pytest.mark.parametrize(
    "place",
    ["camera: %", "source: {type: usb, path: %}", "storage: {dir: %}", "privacy: {%: {}}"],
)
def test_an_address_is_refused_where_the_running_daemon_would_show_it(place):
    assert "a camera's goes in source.url" in refusal(place.replace("%", URL))


LOGINS = {
    "mqtt": "mqtt:\n  username: me\n  password: %\n  port: 1883\n",
    "mqtt, on one line": "mqtt: {username: me, password: %, port: 1883}\ncamera: door\n",
    "source": "source:\n  url: rtsp://cam\n  username: me\n  password: %\n",
}


@pytest.mark.parametrize("login", LOGINS)
@pytest.mark.parametrize(
    "password",
    [
        *[
            "007",
            "yes",
            "1e3",
            "0x1F",
            "12:30",
            "2024-01-01",
            "a#b",
            "a:b",
            "it's",
            "~x",
            "-x",
            "=",
        ],
        *["#secret#", "!x", "!x!y", "*x", "&x", "@x", "%x", "`x`", "|x", ">x", "[x", "[x]", "{x}"],
        *["'x", '"x', "'x'y", "x:", "a: b", "a,b", ",x", "a}b", "- x", "a\\b", "a?b"],
    ],
)
def test_a_password_works_as_typed_or_after_the_cure_that_is_named(login, password):
    def read(typed):
        section = getattr(parse_settings(LOGINS[login].replace("%", typed)), login.split(",")[0])
        return section.password

    if message := refusal(LOGINS[login].replace("%", password)):
        assert re.search(r"\bquotes?\b", message)
    else:
        assert read(password) == password
    assert read("'" + password.replace("'", "''") + "'") == password


def test_a_password_may_still_be_left_empty_or_shared():
    assert parse_settings("mqtt:\n  password:  # none yet\n").mqtt.password is None
    assert parse_settings("mqtt: {username: &both me, password: *both}").mqtt.password == "me"


def test_a_refused_reload_leaks_nothing_to_the_status_the_records_or_the_log(start_daemon):
    daemon = start_daemon()
    daemon.reload({"source": {"type": URL, "path": URL}})
    daemon.wait_for("health", problem="config_refused")
    wait_until(lambda: "config_refused" in daemon.log())
    assert "source.type" in daemon.status()["problems"]["config_refused"]
    assert MARK not in f"{daemon.status()}{daemon.records}{daemon.log()}"
