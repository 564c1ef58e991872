"""The page in headless Chromium, against the real daemon."""

import pytest
import yaml
from playwright.sync_api import expect

from stirwatch.settings.passwords import hash_password
from tests.storage.stock import stock
from tests.support.browser import chromium
from tests.support.daemon import stirwatch
from tests.support.site import LEFT, SKY, Site, zones
from tests.support.waiting import wait_until

PATIENCE_MS = 60_000
PHONE = {"width": 360, "height": 740}
MARKUP = '<img src=x onerror="alert(1)"><b>&amp;'

# How many of a canvas's pixels are clearly of the given colour.
COUNT_PIXELS = """([id, wanted]) => {
  const canvas = document.getElementById(id);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let at = 0; at < data.length; at += 4) {
    count += wanted.every((value, channel) => Math.abs(data[at + channel] - value) < 22);
  }
  return count;
}"""
WALKER, MASKED_WALKER, BOX, ZONE = (200, 30, 30), (228, 38, 75), (74, 222, 128), (56, 189, 248)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the page's policy or an outside request."""
    faults = []
    with browser.new_context(viewport={"width": 1100, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda r: "//127.0.0.1:" not in r.url and faults.append(r.url))
        yield page
    assert [fault for fault in faults if not str(fault).startswith("data:")] == []


def pixels(page, colour, canvas="live-picture"):
    return page.evaluate(COUNT_PIXELS, [canvas, colour])


def test_the_live_view_with_each_overlay(page, start_daemon, walk):
    page.goto(Site(start_daemon(walk | zones(left=LEFT, sky=SKY))).url)
    for colour in (ZONE, MASKED_WALKER, BOX):
        wait_until(lambda colour=colour: pixels(page, colour) > 300, what=colour)
    expect(page.locator(".plot h3 span")).to_have_text(["left", "sky"])
    for overlay in ("Mask", "Boxes and tracks", "Zones"):
        page.get_by_label(overlay, exact=True).uncheck()
    verdict = page.locator(".plot p").first
    wait_until(lambda: verdict.text_content() == "Motion" and pixels(page, WALKER) > 1000)
    assert [pixels(page, colour) < 300 for colour in (ZONE, MASKED_WALKER, BOX)] == [True] * 3

    page.get_by_label("Learnt background").check()
    page.get_by_role("switch").uncheck()
    wait_until(lambda: "disarmed" in verdict.text_content() and pixels(page, WALKER) < 100)


def test_drawn_areas_give_yaml_that_check_accepts(page, start_daemon, walk, tmp_path):
    page.goto(Site(start_daemon(walk | zones(old=SKY))).url + "#zones")
    expect(page.locator("#editor-notice")).to_be_empty()
    wait_until(lambda: pixels(page, ZONE, "editor-picture"))
    box = page.locator("#editor-picture").bounding_box()

    def at(x, y):
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    triangle = [[0.2, 0.4], [0.7, 0.4], [0.5, 0.9]]
    for button in ("+ Ignored area", "+ Privacy zone", "+ Zone"):
        page.get_by_role("button", name=button).click()
        for corner in [*triangle, triangle[0]]:
            page.mouse.click(*at(*corner))
    page.mouse.move(*at(0.5, 0.9))
    page.mouse.down()
    page.mouse.move(*at(0.6, 0.999))
    page.mouse.up()
    page.get_by_label("Name").last.fill("old")
    expect(page.locator("#yaml-error")).to_contain_text("Two areas")
    page.get_by_role("button", name="Remove").first.click()
    page.get_by_label("Name").last.fill("no: #1")
    expect(page.locator("#yaml")).to_contain_text("no: #1")

    config = tmp_path / "drawn.yaml"
    config.write_text(page.locator("#yaml").text_content())
    assert stirwatch("check", "--config", config).returncode == 0
    drawn = yaml.safe_load(config.read_text())
    for areas, name, corners in [
        (drawn["detection"]["zones"], "no: #1", [*triangle[:2], [0.6, 1]]),
        (drawn["detection"]["ignore"], "ignored 1", triangle),
        (drawn["privacy"], "private 1", triangle),
    ]:
        assert areas == {name: {"points": [pytest.approx(each, abs=0.005) for each in corners]}}


def test_a_clip_plays_seeks_and_downloads(page, start_daemon, walk):
    daemon = start_daemon(walk | zones(left=LEFT, sky=SKY))
    page.goto(Site(daemon).url + "#events")
    clip = daemon.wait_for("clip")
    daemon.request("disarm")
    page.get_by_label("Zone", exact=True).select_option("sky")
    expect(page.locator("#no-events")).to_contain_text("in this zone")
    page.get_by_label("Zone", exact=True).select_option("left")
    tile = page.locator(".tile").last
    wait_until(lambda: tile.locator("img").evaluate("image => image.naturalWidth"))
    tile.click()
    video = page.locator("video")
    wait_until(lambda: video.evaluate("video => video.currentTime") > 0.3)
    assert video.evaluate("video => video.duration") == pytest.approx(clip["duration_s"], abs=0.3)
    seek = """video => new Promise(done => {
        video.pause(); video.onseeked = () => done(video.currentTime); video.currentTime = 2.5;
    })"""
    assert video.evaluate(seek) == pytest.approx(2.5, abs=0.1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download clip").click()
    assert download.value.path().read_bytes() == (daemon.storage / clip["path"]).read_bytes()


def test_stepping_through_days_and_pages(page, start_daemon, walk, tmp_path):
    stock(tmp_path / "storage", 3000)
    site = Site(start_daemon(walk | {"storage": {"dir": tmp_path / "storage"}}))
    site.daemon.request("disarm")
    days = site.fetch("/api/days").json()["days"]
    page.goto(site.url + "#events")
    for _ in range(2):
        page.get_by_label("Earlier day").click()
    expect(page.get_by_label("Day", exact=True)).to_have_value(days[2]["day"])
    assert days[2]["events"] > 60
    for shown in range(60, days[2]["events"], 60):
        expect(page.locator(".tile")).to_have_count(shown)
        page.get_by_role("button", name="Show earlier events").click()
    expect(page.locator(".tile")).to_have_count(days[2]["events"])
    expect(page.get_by_role("button", name="Show earlier events")).to_be_hidden()


def test_log_in_disarm_and_log_out_on_a_phone(page, start_daemon, walk):
    daemon = start_daemon(walk | {"web": {"password_hash": hash_password("open sesame")}})
    page.set_viewport_size(PHONE)
    page.goto(Site(daemon).url)
    page.get_by_label("Password").fill("open barley")
    page.keyboard.press("Enter")
    expect(page.locator("#login-error")).to_have_text("Wrong password.")
    page.get_by_label("Password").fill("open sesame")
    page.keyboard.press("Enter")
    wait_until(lambda: page.locator(".plot").count())
    page.get_by_role("switch").uncheck()
    daemon.wait_for("armed", armed=False, by="web")
    expect(page.locator("#armed-label")).to_have_text("Disarmed")
    daemon.request("arm")
    expect(page.get_by_role("switch")).to_be_checked()
    page.get_by_role("link", name="System").click()
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Password")).to_be_visible()


def test_markup_in_names_stays_text_and_fits_a_phone(page, start_daemon, walk):
    daemon = start_daemon(walk | {"camera": MARKUP} | zones(**{MARKUP: LEFT}))
    page.set_viewport_size(PHONE)
    page.goto(Site(daemon).url)
    daemon.reload(daemon.config | {MARKUP: 1})
    expect(page.locator("#camera")).to_have_text(MARKUP)
    for view, place in [
        ("Live", ".plot h3"),
        ("Events", ".tile"),
        ("Zones", "#yaml"),
        ("System", "#problems"),
    ]:
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator(place).first).to_contain_text(MARKUP)
        assert page.locator("b, img[src=x]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_the_page_says_when_the_daemon_is_gone_and_comes_back(page, start_daemon, walk):
    site = Site(start_daemon(walk))
    page.goto(site.url)
    expect(page.locator(".plot")).to_have_count(1)
    site.daemon.kill()
    expect(page.locator("#state")).to_have_text("Offline")
    expect(page.locator("#live-notice")).to_have_text("Reconnecting…")
    start_daemon(walk | {"web": {"port": site.address[1]}})
    expect(page.locator("#live-notice")).to_be_empty()
    expect(page.locator("#banner")).to_be_hidden()
