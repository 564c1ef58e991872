"""Whatever the file holds, the loader gives settings or a ConfigError that names a line."""

import re

import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stirwatch.model.errors import ConfigError
from stirwatch.settings.loader import parse_settings
from stirwatch.settings.reference import example_file
from stirwatch.settings.root import Settings
from stirwatch.settings.schema import fields_of, shape_of

FULL = re.sub(r"(?m)^( *)#(?=\S|  )", r"\1", example_file())
FULL = re.sub(r"(?m)^ *(#.*)?\n", "", FULL)
SYNTAX = [*":-[]{},&*!|>'\"%@#?\t\n\r\0\\ ", "<<: ", "&a ", "*a", "!!int ", '"\\U', "---", "~"]
AWKWARD = [
    *[
        "",
        " ",
        "nan",
        "inf",
        "-1",
        "1e999",
        "9" * 400,
        "0x10",
        "٣",
        "²",
        "\0",
        "\ud800",
        "~nobody-",
    ],
    *["0", "1", "0.5", "3s", "8GB", "50%", "24:00", "640x480", "true", "file", "url", "usb", "/"],
    *["rtsp://[", "http://a:b@c:d/", "http://h/", "x" * 300, "a.b"],
]
SCALARS = st.sampled_from(AWKWARD) | st.none() | st.floats(0, 1) | st.text(max_size=8)
JUNK = st.recursive(SCALARS, lambda x: st.lists(x) | st.dictionaries(SCALARS, x), max_leaves=4)


def shaped(shape):
    """Values with the right keys and nesting, so that they reach each section's own checks."""
    if shape.is_section:
        entries = [
            st.tuples(st.just(key), shaped(inner))
            for key, (_, inner) in fields_of(shape.kind).items()
        ]
        return st.lists(st.one_of(entries), min_size=1, max_size=2).map(dict)
    if shape.kind is dict:
        return st.dictionaries(SCALARS, shaped(shape_of(shape.args[1])), max_size=2)
    if shape.kind is tuple:
        return st.lists(shaped(shape_of(shape.args[0])), max_size=4) | JUNK
    return SCALARS


def assert_settles(data):
    try:
        assert isinstance(parse_settings(data), Settings)
    except ConfigError as error:
        assert re.match(r"stirwatch\.yaml:\d+: \S", str(error))
        str(error).encode()


@given(st.binary(max_size=60))
@example(b'camera: "\\UFFFFFFFF"')
@example(b'"\\ud800": "\\ud800"')
@example(b"? [a]\n: b\n<<: 3")
def test_any_bytes(data):
    assert_settles(data)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, len(FULL)), st.integers(0, 3), st.sampled_from(SYNTAX))))
def test_a_full_file_with_slips(edits):
    text = FULL
    for position, removed, inserted in edits[:3]:
        text = text[:position] + inserted + text[position + removed :]
    assert_settles(text)


@settings(max_examples=1000)
@given(shaped(shape_of(Settings)) | JUNK)
def test_awkward_values_under_real_keys(document):
    assert_settles(yaml.safe_dump(document, sort_keys=False))
