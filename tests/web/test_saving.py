"""Saving into the configuration file, without a daemon."""

import difflib
import fcntl
import os
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from stirwatch.settings.editable import editable_form, editable_values
from stirwatch.settings.editing import merged, with_changes
from stirwatch.settings.loader import load_settings, parse_settings
from stirwatch.settings.reference import example_file
from stirwatch.settings.saving import NotSaved, revision_of, save
from tests.support.site import LEFT, RIGHT, SKY

BY_HAND = """\
# c1 The front door
camera: no   # c2
mqtt: null
source: {type: url, url: "rtsp://me:s3cret@127.0.0.1/a"}  # c3
detection:   # c4
    sensitivity: 60%  # c5
    zones:
        # c6
        path:  # c7
            points:  # c8
            - [0, 0.5]  # c9
            - [1, 0.5]
            # c10
            - [1, 1]    # c11
            sensitivity: 0.7
        door: {points: [[0, 0], [1, 0], [1, 1]], min_size: 1%}  # c12

    # c13
    ignore: {road: {points: [[0, 0], [1, 0], [1, 1]]},  # c14
             tree: {points: [[0, 0], [1, 0], [1, 1]]}}

# c15
events:
schedule:
  - days: [mon]  # c16
    start: 22:00
  - {days: [sun]}
# c17"""
FILES = [BY_HAND, BY_HAND.replace("\n", "\r\n"), example_file(), "", '{"events": {"confirm": 1}}']

names = st.sampled_from(["path", "door", "road", "tree", "<<", "null", "a: #b", "0123", "é\n'\""])
areas = st.dictionaries(
    names, st.none() | st.fixed_dictionaries({"points": st.sampled_from([LEFT, SKY, RIGHT[:3]])})
)
periods = st.lists(st.just({"days": ["tue"], "start": "07:30", "end": "22:00"}), max_size=3)
patches = st.fixed_dictionaries(
    {},
    optional={
        "detection": st.fixed_dictionaries(
            {}, optional={"sensitivity": st.just(0.25), "zones": areas, "ignore": areas}
        ),
        "privacy": areas,
        "events": st.just({"confirm": "2s", "linger": "1min"}),
        "schedule": periods,
    },
)


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "camera.yaml"
    path.write_text(BY_HAND)
    return path


def comments(text):
    return sorted(re.findall(r"# c\d+|(?m:^ *#[^ ].*)", text))


@settings(max_examples=60)
@given(st.sampled_from(FILES), patches)
def test_any_change_to_any_layout_keeps_the_comments_and_every_other_setting(text, patch):
    edited = with_changes(text.encode(), patch).decode()
    before, after = parse_settings(text), parse_settings(edited)
    assert editable_values(after) == merged(editable_values(before), patch)
    assert replace(after, **{name: getattr(before, name) for name in patch}) == before
    assert comments(edited) == comments(text)


def test_only_the_changed_lines_differ_though_everything_is_sent_back(config):
    values = editable_values(load_settings(config))
    values["detection"]["zones"]["path"]["points"][0] = [0.1, 0.5]
    values["events"]["confirm"] = "2s"
    save(config, values, revision_of(config))
    lines = difflib.ndiff(BY_HAND.splitlines(), config.read_text().splitlines())
    assert [line for line in lines if line[0] in "+-"] == [
        "-             - [0, 0.5]  # c9",
        "+             - [0.1, 0.5]  # c9",
        "+   confirm: 2s",
    ]


def test_owner_mode_and_a_link_are_kept(config):
    config.chmod(0o640)
    with suppress(PermissionError):
        os.chown(config, 1234, 2345)
    (link := config.with_name("link.yaml")).symlink_to(config)
    before = config.stat()
    save(link, {"detection": {"sensitivity": None}}, revision_of(link))
    after = config.stat()
    assert load_settings(config).detection.sensitivity == 0.5
    assert after.st_ino != before.st_ino, "a new file is renamed into place"
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100640, before.st_uid, before.st_gid)
    assert sorted(config.parent.iterdir()) == [config, link] and link.is_symlink()


@pytest.mark.parametrize(
    ("changes", "cause", "words"),
    [
        ({"hooks": {"a": {"command": ["true"]}}}, "forbidden", "hooks"),
        ({"web": {"password_hash": None}}, "forbidden", "web"),
        ({"storage": {"dir": "elsewhere"}}, "forbidden", "storage"),
        ({"source": {"url": "rtsp://127.0.0.1/b"}}, "forbidden", "source.url"),
        ({"source": None}, "invalid", "source"),
        ({"detection": {"<<": {"clusters": 2}}}, "forbidden", "detection.<<"),
        ({"detection": {"sensitivity": 2}}, "invalid", "detection.sensitivity: must be from 0"),
        ({"detection": {"sensitivity": [1]}}, "invalid", "single value"),
        ({"events": {"confirm": "1s\nhooks: {}"}}, "invalid", "not a duration"),
        ({"events": {"confirm": "1" * 5000}}, "invalid", "limit"),
        ({"privacy": {"a": {"points": SKY * 99}}}, "invalid", "64"),
        ({"privacy": {"a" * 2000: {"points": SKY}}}, "invalid", "64"),
        ({"privacy": {"a": {"points": [[0] * 50_000]}}}, "invalid", "at most"),
        ({"privacy": {"a": {}}}, "invalid", "points"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_names_its_cause_and_leaves_the_file(config, changes, cause, words):
    with pytest.raises(NotSaved, match=words) as refusal:
        save(config, changes, revision_of(config))
    assert refusal.value.cause == cause and str(config) not in str(refusal.value)
    assert config.read_text() == BY_HAND


def test_a_file_that_changed_is_switched_off_or_is_wrong_is_left_alone(config):
    change, revision = {"events": {"confirm": "2s"}}, revision_of(config)
    for text, is_current, words in [
        (f"{BY_HAND} more", False, "changed meanwhile"),
        ("web: {edit_settings: false}", True, "switched off"),
        ("source: {type: 'rtsp://me:s3cret@127.0.0.1/'}", True, "has a mistake"),
    ]:
        config.write_text(text)
        with pytest.raises(NotSaved, match=words) as refusal:
            save(config, change, revision_of(config) if is_current else revision)
        assert config.read_text() == text and "s3cret" not in str(refusal.value)


def test_saving_never_waits_for_a_lock_and_ignores_storages_on_the_same_folder(config):
    change, folder = {"events": {"confirm": "2s"}}, os.open(config.parent, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with config.open() as other_saver, pytest.raises(NotSaved, match="Another program"):
        fcntl.flock(other_saver, fcntl.LOCK_EX)
        save(config, change, revision_of(config))
    save(config, change, revision_of(config))
    os.close(folder)
    assert load_settings(config).events.confirm_s == 2


def test_an_alias_can_be_changed_but_not_what_others_share(config):
    config.write_text(f"privacy:\n  a: &a {{points: {LEFT}}}\n  b: *a\n  c: {{<<: *a}}\n")
    with pytest.raises(NotSaved, match="anchor"):
        save(config, {"privacy": {"a": {"points": SKY}}}, revision_of(config))
    save(config, {"privacy": {"b": {"points": SKY}, "c": {"points": RIGHT}}}, revision_of(config))
    areas = editable_values(load_settings(config))["privacy"]
    assert [area["points"] for area in areas.values()] == [LEFT, SKY, RIGHT]


def test_the_only_free_text_on_the_allow_list_is_the_time_of_day():
    def texts(field, name):
        if field["kind"] == "text":
            yield name
        for inner in [*field.get("fields", []), *filter(None, [field.get("item")])]:
            yield from texts(inner, f"{name}.{inner.get('key', '*')}")

    found = [name for section in editable_form() for name in texts(section, section["key"])]
    assert found == ["schedule.*.start", "schedule.*.end"]


def test_no_unit_lets_a_camera_write_its_configuration():
    for name in ("stirwatch.service", "stirwatch@.service"):
        unit = (Path(__file__).parents[2] / "deploy" / name).read_text()
        assert "ProtectSystem=strict" in unit
        assert not re.search("ConfigurationDirectory|ReadWritePaths=.*/etc", unit)
