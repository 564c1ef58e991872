"""The live picture, why it isn't motion, and what is shown when it can't be had."""

import re
import signal
from itertools import pairwise

from playwright.sync_api import expect

from tests.support.waiting import wait_until
from tests.web.page.relay import Relay
from tests.web.page.visitor import MARKUP

WALKER, MASKED_WALKER, BOX, ZONE = (236, 236, 236), (249, 144, 181), (74, 222, 128), (56, 189, 248)

# The page's own clock, from the last status that arrived to the word Offline. A busy machine delays
# the test, but not what this measures.
TIME_TO_OFFLINE = """() => {
  const state = document.getElementById("state");
  performance.setResourceTimingBufferSize(1e5);
  new MutationObserver(() => {
    const heard = performance.getEntriesByType("resource")
      .findLast(({ name, responseStatus }) => name.endsWith("/status") && responseStatus === 200);
    if (state.textContent === "Offline") window.silenceMs ??= performance.now() - heard.responseEnd;
  }).observe(state, { characterData: true, subtree: true });
}"""
SET_HIDDEN = """(value) => {
  Object.defineProperty(document, "hidden", { value, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def expect_live(page):
    expect(page.locator("#state")).to_have_text("Watching")
    expect(page.locator(".verdict").first).to_be_visible()
    expect(page.locator(".veil")).to_be_hidden()
    expect(page.locator("#banner")).to_be_hidden()


def test_overlays_their_key_and_the_last_reason(both, garden):
    pages = [visitor.open(garden) for visitor in both]
    garden.lens.scene = "walker"
    try:
        for visitor, page in zip(both, pages, strict=True):
            expect(page.locator(".plot h3 span:not(.pill)")).to_have_text([MARKUP, "sky"])
            expect(page.locator(".plot a")).to_have_text(["Sensitivity 0.5"] * 2)
            expect(page.get_by_label("Key")).to_contain_text("Might be somebody")
            for colour in (ZONE, MASKED_WALKER, BOX):
                wait_until(lambda v=visitor, colour=colour: v.pixels(colour) > 100, what=colour)
            expect(page.locator("#outside")).to_contain_text("Outside every zone")
            for overlay in ("Mask", "Boxes and tracks", "Zones"):
                page.get_by_label(overlay, exact=True).uncheck()
            wait_until(lambda v=visitor: not any(map(v.pixels, (ZONE, MASKED_WALKER, BOX))))
        wait_until(lambda: both[0].pixels(WALKER) > 1000)
        pages[0].get_by_label("Learnt background").check()
        wait_until(lambda: both[0].pixels(WALKER) < 100)
        pages[0].get_by_role("switch").uncheck()
        garden.daemon.wait_for("armed", armed=False, by="web")
        expect(pages[1].locator("#armed-label")).to_have_text("Disarmed")
        expect(pages[1].locator(".plot .last").first).to_contain_text("disarmed")
    finally:
        garden.lens.scene = "yard"
        garden.daemon.request("arm")
    for page in pages:
        expect(page.locator(".verdict").first).to_have_text("Quiet")
        expect(page.locator(".plot .last").first).to_have_text(re.compile(r"\d\d:\d\d:\d\d.+"))


def test_names_stay_text_and_every_view_fits(visitor, garden):
    page = visitor.open(garden)
    expect(page.locator("#camera")).to_have_text(MARKUP)
    for view, place in [
        ("Live", ".plot h3"),
        ("Events", "#filters"),
        ("Cameras", "#wall"),
        ("Settings", "#camera"),
        ("System", "#camera"),
    ]:
        visitor.press(view, "link")
        expect(page.locator("nav [aria-current]")).to_have_text(view)
        expect(page.locator(place).first).to_contain_text(MARKUP)
        assert page.locator("b, img[src=x]").count() == 0 and visitor.fits()


def test_labels_that_would_meet_are_moved_apart(visitor, garden):
    tops = visitor.open(garden, "#/system").evaluate("""async () => {
      const { Painter } = await import("./static/painter.js");
      const canvas = document.body.appendChild(document.createElement("canvas"));
      const painter = new Painter(canvas, new OffscreenCanvas(4, 3));
      const tops = [];
      painter.context.roundRect = (left, top) => tops.push(top);
      for (const y of [0, 0, 0.01, 1, 1]) painter.label("a zone", [0, y], "#fff");
      return tops.sort((one, other) => one - other);
    }""")
    assert len(tops) == 5 and all(below - above >= 20 for above, below in pairwise(tops))


def test_a_hidden_tab_asks_for_nothing(visitor, garden):
    page = visitor.open(garden)
    expect_live(page)
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/live")):
        page.evaluate(SET_HIDDEN, True)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    frames = garden.daemon.status()["counts"]["frames"]
    wait_until(lambda: garden.daemon.status()["counts"]["frames"] > frames + 12)
    assert page.evaluate("document.hidden") and asked == []
    with page.expect_request(re.compile("/live")):
        page.evaluate(SET_HIDDEN, False)


def test_a_silent_daemon_and_a_silent_network_are_offline_and_then_recover(both, door, shed):
    with Relay(door.address) as network:
        pages = [both[0].open(shed), both[1].open(door, url=network.url)]
        for page in pages:
            expect_live(page)
            page.evaluate(TIME_TO_OFFLINE)
        shed.daemon.process.send_signal(signal.SIGSTOP)
        network.mode = "silent"
        try:
            for page in pages:
                assert wait_until(lambda page=page: page.evaluate("window.silenceMs")) < 5000
                expect(page.locator("#armed-label")).to_have_text("Unknown")
                expect(page.locator(".veil")).to_contain_text("does not answer")
                expect(page.locator(".verdict").first).to_have_text("Unknown")
        finally:
            shed.daemon.process.send_signal(signal.SIGCONT)
        network.mode = "working"
        for page in pages:
            expect_live(page)


def test_a_proxys_502_is_named_and_health_is_not_left_green(visitor, door):
    with Relay(door.address) as proxy:
        page = visitor.open(door, url=proxy.url)
        expect_live(page)
        proxy.mode = "bad gateway"
        expect(page.locator(".veil")).to_contain_text("proxy gets no answer from the camera")
        visitor.press("System", "link")
        expect(page.locator("#problems .pill")).to_have_text("Unknown")
        expect(page.get_by_text("as last heard")).to_have_count(2)
        proxy.mode = "working"
        expect(page.locator("#problems .pill")).to_have_text("OK")


def test_a_frozen_or_lost_camera_does_not_look_live(both, garden):
    pages = [visitor.open(garden) for visitor in both]
    garden.lens.scene = "frozen"
    for page in pages:
        expect(page.locator(".veil")).to_contain_text("Picture frozen: the camera repeats")
    garden.lens.scene = "yard"
    garden.daemon.request("trigger", duration_s=60)
    expect(pages[0].locator("#state")).to_have_text("Motion")
    garden.lens.stop()
    try:
        for visitor, page in zip(both, pages, strict=True):
            expect(page.locator("#state")).to_have_text("No camera")
            expect(page.locator(".veil")).to_contain_text("No camera: ")
            visitor.press("System", "link")
            expect(page.locator("#problems .pill").first).to_have_text("No camera")
            visitor.press("Live", "link")
    finally:
        garden.lens.start()
    for page in pages:
        expect_live(page)
