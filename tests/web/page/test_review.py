"""The timeline, the list of events and the player."""

import re
import signal
from pathlib import Path

from playwright.sync_api import expect

from tests.support.waiting import wait_until
from tests.web.page.history import BUSY_DAY, BUSY_EVENTS, DAY
from tests.web.page.relay import Relay

THE_DAY = f"#/events?day={DAY}"


def test_the_timeline_shows_each_kind_and_plays_from_a_tap(visitor, door):
    page = visitor.open(door, THE_DAY)
    kinds = ["Person", "Vehicle", "Animal", "Motion", "Activity", "Continuous video", "Blind"]
    expect(page.locator("#timeline .key li")).to_have_text(kinds)
    expect(page.locator("#blind")).to_contain_text("Disarmed, from 11:00:00 until 13:00:00")
    assert visitor.fits()
    for lane, hour, title, folder in [
        (0, 8.1, "08:00:00Person · path", "clips"),
        (1, 4, "04:00:00", "activity"),
        (2, 9.4, "09:30:00", "segments"),
    ]:
        visitor.tap(f"[data-lane='{lane}']", hour / 24, 0.5)
        expect(page.locator("#player-title")).to_contain_text(f"17 May 2020, {title}")
        assert f"/files/{folder}/" in visitor.watch()
        if folder == "activity":
            expect(page.locator("#player-note")).to_contain_text("Not an event: too faint")
        page.go_back()
        expect(page.locator("video")).to_have_count(0)
    visitor.tap("[data-lane='0']", 11.8 / 24, 0.5)
    expect(page.locator("#notice")).to_contain_text("Disarmed")


def test_zoomed_in_a_tap_plays_from_that_second_and_goes_on_to_the_next_part(both, door):
    visitor = both[1]
    page = visitor.open(door, THE_DAY)
    for _ in range(3):
        visitor.press("Zoom in")
    expect(page.get_by_label("Zoom in")).to_be_disabled()
    mark = page.locator(".lane [data-kind=vehicle]")
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.click(box["x"] + box["width"] * 0.7, box["y"] + 5)
    assert visitor.watch(2.5).endswith("-3.mp4")
    wait_until(lambda: visitor.watch().endswith("-4.mp4"))


def test_filters_and_events_have_addresses_and_next_follows_the_filter(visitor, door):
    events = door.history.events
    page = visitor.open(door, THE_DAY)
    page.get_by_label("Object").select_option("person")
    page.reload()
    expect(page.locator(".tile strong")).to_have_text(["22:00:00", "08:00:00"])
    page.locator(".tile").last.click()
    expect(page.get_by_label("Previous event")).to_be_disabled()
    visitor.press("Next event")
    expect(page).to_have_url(re.compile(f"#/event/{events['guest']}\\?"))
    page.reload()
    visitor.watch()
    with page.expect_download() as download:
        visitor.press("Download", "link")
    assert download.value.suggested_filename == f"door {DAY} 22-00-00.mp4"
    assert download.value.path().read_bytes() == door.history.clips["guest"][0].read_bytes()
    visitor.press("Close")
    page.get_by_label("Zone", exact=True).select_option("path")
    expect(page.locator(".tile strong")).to_have_text(["08:00:00"])
    page.go_back()
    expect(page.locator(".tile")).to_have_count(2)


def test_the_list_keeps_its_place_and_focus_through_a_clip_and_a_record(visitor, door):
    page = visitor.open(door, THE_DAY)
    expect(page.get_by_label("Day", exact=True)).to_contain_text(f"({BUSY_EVENTS})")
    visitor.press("Earlier day")
    expect(page.get_by_label("Day", exact=True)).to_have_value(BUSY_DAY)
    visitor.press("Show earlier events")
    expect(page.locator(".tile")).to_have_count(BUSY_EVENTS)
    tile = page.locator(".tile").nth(62)
    tile.scroll_into_view_if_needed()
    tile.click()
    visitor.watch()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Escape")
    expect(page.locator("#player")).to_be_hidden()
    with page.expect_response(re.compile("api/timeline")):
        door.daemon.request("disarm")
        door.daemon.request("arm")
    expect(tile).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 1000


def test_an_event_in_progress_plays_once_stored_and_the_list_follows_past_midnight(both, shed):
    phone, desktop = both
    listing = desktop.open(shed, "#/events")
    expect(listing.get_by_label("Day", exact=True)).to_be_visible()
    today = listing.get_by_label("Day", exact=True).input_value()
    shed.daemon.process.send_signal(signal.SIGUSR1)
    expect(listing.get_by_label("Day", exact=True)).not_to_have_value(today)
    shed.daemon.request("trigger", duration_s=60)
    event = wait_until(lambda: shed.daemon.status()["event"])
    phone.open(shed, f"#/event/{event}")  # as from a notification
    expect(listing.locator(".tile .length")).to_have_text(["In progress"])
    expect(phone.page.locator("#player-note")).to_have_text("Still recording…")
    shed.daemon.request("disarm")
    shed.daemon.request("arm")
    phone.watch()
    expect(listing.locator(".tile .length")).to_have_text([re.compile(r"\d+ s")])


def test_what_has_been_removed_is_said_and_parts_keep_their_numbers(visitor, door):
    history = door.history
    snapshots = history.root.glob(f"snapshots/*/*_{history.events['lost']}-*")
    for file in (*history.clips["long"][:2], *history.clips["lost"], *snapshots):
        file.unlink(missing_ok=True)
    page = visitor.open(door, f"#/event/{history.events['long']}")
    expect(page.locator("#player-note")).to_have_text("Parts 1 and 2 have been removed.")
    expect(page.get_by_role("button", name="Part 2")).to_be_disabled()
    visitor.press("Part 4")
    wait_until(lambda: visitor.watch().endswith("-4.mp4"))
    visitor.press("Close")
    lost = page.locator(".tile", has_text="20:00:00")
    expect(lost).to_contain_text("Picture removed")
    expect(lost).to_contain_text("Video removed")
    lost.click()
    expect(page.locator("#player-note")).to_contain_text("The video has been removed.")


def test_h265_plays_from_a_copy_and_keeping_and_deleting_work(both, door):
    def copies():
        links = Path(f"/proc/{door.daemon.process.pid}/fd").iterdir()
        return [link for link in links if "copy.mp4" in str(link.resolve())]

    event = door.history.events["doomed"]
    phone, desktop = both
    for visitor in both:
        visitor.open(door, f"#/event/{event}")
        assert "/api/playable/" in visitor.watch()
    assert len(copies()) == 1
    desktop.press("Keep")
    door.daemon.wait_for("kept", event=event, kept=True, by="web")
    expect(phone.page.get_by_role("button", name="Kept")).to_be_visible()
    phone.press("Delete")
    phone.press("Cancel")
    assert door.history.clips["doomed"][0].exists()
    phone.press("Delete")
    phone.press("Delete for good")
    expect(phone.page.locator(".tile").first).to_be_visible()
    expect(phone.page.locator(".tile", has_text="18:00:00")).to_have_count(0)
    expect(desktop.page.locator("#player")).to_contain_text("It was deleted")
    assert not door.history.clips["doomed"][0].exists()
    wait_until(lambda: not copies())
    desktop.press("Previous event")
    expect(desktop.page.locator("#player-title")).to_contain_text("16:00:00")


def test_another_day_chosen_while_offline_shows_an_error_and_then_its_events(visitor, door):
    with Relay(door.address) as proxy:
        page = visitor.open(door, THE_DAY, url=proxy.url)
        expect(page.get_by_label("Day", exact=True)).to_contain_text(f"({BUSY_EVENTS})")
        proxy.mode = "bad gateway"
        visitor.press("Earlier day")
        expect(page.locator("main [role=alert]")).to_contain_text("no answer")
        expect(page.locator(".tile")).to_have_count(0)
        proxy.mode = "working"
        expect(page.locator(".tile")).to_have_count(60)
