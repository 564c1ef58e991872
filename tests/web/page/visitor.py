"""Somebody with a browser, in another time zone than any camera's."""

from playwright.sync_api import expect

from tests.support.waiting import wait_until

PATIENCE_MS = 40_000
SIZES = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1200, "height": 800}}
PASSWORD = "open sesame"
MARKUP = '<img src=x onerror="alert(1)"><b>&amp;'

_COUNT_PIXELS = """(canvas, wanted) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let at = 0; at < data.length; at += 4) {
    count += wanted.every((value, channel) => Math.abs(data[at + channel] - value) < 22);
  }
  return count;
}"""


class Visitor:
    def __init__(self, browser, size):
        self.size, self._faults = size, []
        self.context = browser.new_context(
            viewport=SIZES[size],
            has_touch=size == "phone",
            locale="en-GB",
            timezone_id="America/New_York",
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on("weberror", lambda failure: self._faults.append(failure.error))
        self.context.on("console", self._check_console)
        self.context.on("request", self._check_request)
        self.page = None

    def open(self, camera, address="", url=None):
        """The page, logged in."""
        self.page = self.context.new_page()
        if camera.password:
            self.context.request.post(f"{camera.url}api/login", data={"password": camera.password})
        self.page.goto((url or camera.url) + address)
        return self.page

    def leave(self):
        """What went wrong."""
        for page in self.context.pages:
            page.close()
        self.context.clear_cookies()
        faults, self._faults = self._faults, []
        return faults

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def tap(self, selector, x, y, offset_px=0):
        """At these fractions of an element."""
        self.page.locator(selector).scroll_into_view_if_needed()
        box = self.page.locator(selector).bounding_box()
        inward_x, inward_y = (offset_px if each < 0.5 else -offset_px for each in (x, y))
        at = box["x"] + x * box["width"] + inward_x, box["y"] + y * box["height"] + inward_y
        (self.page.touchscreen.tap if self.size == "phone" else self.page.mouse.click)(*at)

    def save(self):
        self.press("Save")
        expect(self.page.locator("#save-bar")).to_be_hidden()

    def pixels(self, colour, canvas="#live-picture"):
        return self.page.locator(canvas).evaluate(_COUNT_PIXELS, colour)

    def watch(self, until_s=0.2):
        """Waits for the video to have played so far, and returns its address."""
        script = "s => [...document.querySelectorAll('video')].find(v => v.currentTime > s)?.src"
        return wait_until(lambda: self.page.evaluate(script, until_s), what="the video to play")

    def fits(self):
        width = self.page.evaluate("document.documentElement.scrollWidth")
        return width <= SIZES[self.size]["width"]

    def _check_console(self, line):
        if "Security Policy" in line.text:
            self._faults.append(line.text)

    def _check_request(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "http://127.0.0.2:", "data:")):
            self._faults.append(request.url)
