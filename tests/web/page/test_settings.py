"""Zones and Settings: what is changed on the page is saved, and in force."""

import pytest
from playwright.sync_api import expect

from stirwatch.settings.loader import load_settings
from tests.support.site import LEFT
from tests.web.page.visitor import MARKUP

PICTURE = "#editor-picture"
CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.fixture(autouse=True)
def saved(door):
    yield lambda: load_settings(door.daemon.config_path)
    door.restore()


def near(points):
    return tuple(pytest.approx(point, abs=0.01) for point in points)


def test_areas_are_drawn_named_and_saved(visitor, door, saved):
    page = visitor.open(door, "#/zones")
    expect(page.locator("#shapes li")).to_have_count(2)
    visitor.press("+ Privacy zone")
    for x, y in CORNERS:
        visitor.tap(PICTURE, x, y, offset_px=1)
    visitor.press("Finish")
    triangle = [[0.2, 0.4], [0.7, 0.4], [0.5, 0.8]]
    visitor.press("+ Zone")
    for x, y in [*triangle, triangle[0]]:
        visitor.tap(PICTURE, x, y)
    page.get_by_label("Sensitivity").fill("0.8")
    page.get_by_label("Name").last.fill("path")
    expect(page.locator("#save-bar")).to_contain_text("Two areas are called path")
    page.get_by_label("Name").last.fill(f"no: #{MARKUP}")
    page.get_by_label("Name").first.fill("__proto__")
    page.get_by_role("button", name="Remove").nth(1).click()
    assert visitor.fits()
    visitor.save()

    zones = saved().detection.zones
    assert set(zones) == {"__proto__", f"no: #{MARKUP}"}
    assert (zones[f"no: #{MARKUP}"].points, zones["__proto__"].points) == (
        near(triangle),
        near(LEFT),
    )
    assert zones[f"no: #{MARKUP}"].sensitivity == 0.8
    assert door.ask("/api/status").json()["areas"]["privacy"] == [
        {"name": "private 1", "points": CORNERS}
    ]


def test_a_corner_is_dragged_and_a_reload_warns_of_what_is_unsaved(visitor, door, saved):
    page = visitor.open(door, "#/zones?zone=path")
    expect(page.locator("#shapes [aria-current=true] input")).to_have_value("path")
    box = page.locator(PICTURE).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 3)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + box["height"] * 0.3)
    page.mouse.up()
    expect(page.locator("#save-bar")).to_be_visible()
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    visitor.save()
    assert saved().detection.zones["path"].points == near([LEFT[0], [0.4, 0.3], *LEFT[2:]])


def test_the_forms_save_each_kind_of_setting_and_name_a_mistake(visitor, door, saved):
    page = visitor.open(door, "#/settings")
    page.get_by_label("Slider").fill("0.7")
    page.get_by_label("Min size").fill("0.2%")
    page.get_by_label("Overlay").uncheck()
    page.get_by_label("Linger").fill("")
    visitor.press("Add a period")
    page.get_by_label("Weekends").check()
    page.get_by_label("Quiet gap").fill("soon")
    visitor.press("Save")
    expect(page.locator("#save-bar")).to_contain_text("events.quiet_gap: 'soon' is not a duration")
    page.get_by_label("Quiet gap").fill("2 min")
    visitor.save()

    settings = saved()
    assert (settings.detection.sensitivity, settings.detection.min_size) == (0.7, 0.002)
    assert (settings.events.quiet_gap_s, settings.events.linger_s) == (120, 30)
    assert not settings.recording.overlay and settings.schedule[0].days == ("weekends", "daily")
    expect(page.get_by_label("Linger")).to_have_value("30s")
    expect(page.get_by_label("Continuous")).not_to_be_checked()
    visitor.press("Live", "link")
    expect(page.locator(".plot a").first).to_have_text("Sensitivity 0.7")


def test_an_edit_made_meanwhile_is_not_overwritten(visitor, door, saved):
    page = visitor.open(door, "#/settings")
    page.get_by_label("Confirm").fill("2s")
    door.daemon.write_config(door.daemon.config | {"detection": {"sensitivity": 0.9}})
    visitor.press("Save")
    expect(page.locator("#save-bar")).to_contain_text("changed meanwhile")
    assert saved().events.confirm_s != 2
    visitor.press("Load it, and keep my changes")
    expect(page.get_by_label("Sensitivity")).to_have_value("0.9")
    visitor.save()
    assert (saved().events.confirm_s, saved().detection.sensitivity) == (2, 0.9)


def test_one_step_leads_from_an_event_to_ignoring_its_place(visitor, door, saved):
    page = visitor.open(door, f"#/event/{door.history.events['fox']}")
    visitor.press("Ignore this place", "link")
    expect(page.locator("#shapes [aria-current=true] input")).to_have_value("ignored 1")
    visitor.save()
    box = [[0.08, 0.18], [0.32, 0.18], [0.32, 0.62], [0.08, 0.62]]
    assert saved().detection.ignore["ignored 1"].points == near(box)
    page.go_back()
    visitor.press("Change zone porch", "link")
    expect(page.locator("#shapes [aria-current=true] input")).to_have_value("porch")


def test_switched_off_the_forms_only_show(visitor, door):
    door.restore(edit_settings=False)
    page = visitor.open(door, "#/settings")
    expect(page.get_by_text("may not change settings")).to_be_visible()
    expect(page.get_by_label("Sensitivity")).to_be_disabled()
