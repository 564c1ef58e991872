"""One login for every camera, logging out, and the page in another site's frame."""

import re
import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_until
from tests.web.page.visitor import MARKUP, PASSWORD

GREY = (128, 128, 128)
STATUS_OF = "path => fetch(path, {cache: 'force-cache'}).then(reply => reply.status)"
FOLLOW = """async (path) => {
  const body = (await fetch(path)).body;
  body.pipeTo(new WritableStream()).catch(() => {}).then(() => { window.ended = true; });
}"""


def log_in(place, password=PASSWORD):
    place.get_by_label("Password").fill(password)
    place.get_by_role("button", name="Log in").click()


def test_one_login_reaches_every_camera_and_their_events(visitor, door, garden, shed):
    for camera in (garden, shed):
        camera.daemon.request("trigger")
    page = visitor.open(door, "#/cameras")
    expect(page.locator(".camera strong")).to_have_text(["door", MARKUP, "shed"])
    for index in range(3):
        wait_until(lambda i=index: visitor.pixels(GREY, f".camera canvas >> nth={i}") > 99)
    for name in ("door", MARKUP):
        expect(page.locator(".tile small", has_text=name).first).to_be_visible()
    assert visitor.fits()
    page.locator(".tile", has_text="shed").first.click()
    assert "/cameras/shed/files/clips/" in visitor.watch()
    visitor.press("Close")
    expect(page.locator(".tile:focus")).to_contain_text("shed")
    page.locator(".camera").nth(1).click()
    expect(page.locator(".plot h3").first).to_contain_text(MARKUP)
    page.get_by_label("Camera", exact=True).select_option("shed")
    visitor.press("Settings", "link")
    page.get_by_label("Absorb after").fill(f"{len(visitor.size)}min")
    visitor.save()
    assert f"absorb_after: {len(visitor.size)}min" in shed.daemon.config_path.read_text()


def test_a_hung_or_stopped_camera_is_one_grey_tile(both, door, garden, shed):
    pages = [visitor.open(door, "#/cameras") for visitor in both]
    for page in pages:
        expect(page.locator(".camera .stage:not([data-old])")).to_have_count(3)
    garden.daemon.stop()
    shed.daemon.process.send_signal(signal.SIGSTOP)
    try:
        for page in pages:
            expect(page.locator(".camera .pill")).to_have_text(["Watching", "Offline", "Offline"])
            causes = ["This camera is not running.", "This camera does not answer."]
            expect(page.locator(".veil")).to_have_text(causes)
            expect(page.locator(".tile").first).to_contain_text("door")
    finally:
        shed.daemon.process.send_signal(signal.SIGCONT)
        garden.start()
    for page in pages:
        expect(page.locator(".camera .stage:not([data-old])")).to_have_count(3)


def test_a_page_without_a_password_does_not_open_a_camera_that_has_one(door, garden):
    listed = garden.ask("/api/cameras").json()["cameras"]
    assert [camera["name"] for camera in listed] == [MARKUP, "door"]
    assert "has a password" in listed[1]["error"]
    claim = {"X-Stirwatch-Logged-In": "1"}
    assert garden.ask("/cameras/door/snapshot.jpg", headers=claim).status == 502
    assert door.fetch("/snapshot.jpg", headers=claim).status == 401
    assert (door.folder / "events.sock.web").stat().st_mode & 0o777 == 0o600


def test_a_camera_can_keep_to_itself_and_a_wrong_password_is_named(door, garden, shed):
    try:
        door.restore(neighbours=False, cameras={"far shed": {"url": shed.url, "password": "no"}})
        assert len(garden.ask("/api/cameras").json()["cameras"]) == 1
        _, far = door.ask("/api/cameras").json()["cameras"]
        assert "refused the password" in far["error"]
        assert door.ask(f"/cameras/{far['id']}/api/status").status == 502
    finally:
        door.restore()


@pytest.mark.parametrize(
    "path", ["api/logout", "api/cameras", "files/../api/logout", "static/a.js"]
)
def test_only_a_cameras_own_api_and_pictures_are_passed_on(door, path):
    assert door.ask(f"/cameras/shed/{path}", {}).status == 404


def test_logging_out_ends_the_sessions_footage_and_streams(visitor, door):
    clip = f"{door.url}files/{door.history.clips['fox'][0].relative_to(door.history.root)}"
    visitor.page = page = visitor.context.new_page()
    page.goto(f"{door.url}#/event/{door.history.events['fox']}")
    log_in(page)
    assert visitor.watch() == clip
    visitor.press("Close")
    other_tabs = [visitor.context.new_page() for _ in range(2)]
    for tab, path in zip(other_tabs, ("/stream.mjpg", "/cameras/shed/stream.mjpg"), strict=True):
        tab.goto(f"{door.url}api/status")
        tab.evaluate(FOLLOW, path)
    visitor.press("Log out")
    expect(page.get_by_label("Password")).to_be_visible()
    wait_until(lambda: all(tab.evaluate("window.ended") for tab in other_tabs))
    assert page.evaluate(STATUS_OF, clip) == 401


def test_logging_out_works_after_the_browsers_own_password_prompt(both, door):
    credentials = {"username": "me", "password": PASSWORD}
    with both[0].context.browser.new_context(http_credentials=credentials) as context:
        page, other_tab = context.new_page(), context.new_page()
        other_tab.goto(f"{door.url}snapshot.jpg")
        other_tab.evaluate(FOLLOW, "/stream.mjpg")
        page.goto(f"{door.url}#/system")
        page.get_by_role("button", name="Log out").click()
        log_in(page, "open barley")
        expect(page.locator("#login-error")).to_have_text("Wrong password.")
        wait_until(lambda: other_tab.evaluate("window.ended"))
        assert page.evaluate(STATUS_OF, "snapshot.jpg") == 401
        log_in(page)
        expect(page.locator("#camera")).to_have_text("door")


@pytest.fixture
def dashboard(door, tmp_path):
    """Another site, which frames one of door's events."""
    address = f"{door.url}#/event/{door.history.events['fox']}"
    (tmp_path / "index.html").write_text(f'<iframe src="{address}" width=340 height=600></iframe>')
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.2", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.2:{server.server_port}"
        server.shutdown()
    door.restore()


def test_a_named_site_can_frame_the_page_and_log_in_without_cookies(visitor, door, dashboard):
    assert door.fetch("/").headers["Content-Security-Policy"].endswith("frame-ancestors 'none'")
    door.restore(framed_by=[dashboard])
    page = visitor.context.new_page()
    page.goto(dashboard)
    frame = page.frame_locator("iframe")
    log_in(frame)
    expect(frame.locator("video")).to_have_attribute("src", re.compile("session="))
    wait_until(lambda: frame.locator("video").evaluate("video => video.currentTime"))
