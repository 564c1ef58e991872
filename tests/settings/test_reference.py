import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from stirwatch.settings.loader import load_settings, parse_settings
from stirwatch.settings.reference import example_file, reference_page
from stirwatch.settings.root import Settings

ROOT = Path(__file__).parents[2]


def test_the_example_and_the_manual_are_in_step_with_the_code():
    assert (ROOT / "config/stirwatch.yaml").read_text() == example_file(), "run `make reference`"
    assert (ROOT / "docs/settings.md").read_text() == reference_page(), "run `make reference`"


def test_the_example_shows_the_true_defaults():
    defaults = Settings()
    assert parse_settings(example_file()) == defaults
    shown = parse_settings(re.sub(r"(?m)^( *)#(?=\S|  )", r"\1", example_file()))
    for section in ("source", "analysis", "events", "health", "recording", "web"):
        assert getattr(shown, section) == getattr(defaults, section)
    assert replace(shown.detection, zones={}, ignore={}) == defaults.detection
    assert all([shown.detection.zones, shown.privacy, shown.schedule, shown.hooks, shown.mqtt])


def test_every_setting_has_help():
    assert not re.findall(r"(?m)^.*\|  \|$", reference_page())


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_shipped_configurations_load(path):
    assert isinstance(load_settings(path), Settings)
