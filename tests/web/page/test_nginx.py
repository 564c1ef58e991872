"""The manual's reverse proxy, in real nginx."""

import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.certificates import self_signed
from tests.support.needs import need
from tests.support.waiting import wait_until
from tests.web.page.test_cameras import log_in

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[3] / "docs/web.md"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture(params=["/", "/front/"])
def proxy(request, door, short_dir):
    """The page's address."""
    need(nginx := shutil.which("nginx", path="/usr/sbin:/usr/bin"), "nginx")
    certificate = self_signed(short_dir)
    short_dir.chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    for documented, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/camera/fullchain.pem": certificate,
        "/etc/ssl/camera": short_dir,
        "http://127.0.0.1:8642/": door.url,
        "location /": f"location {request.param}",
    }.items():
        assert documented in server
        server = server.replace(documented, str(ours))
    folders = "".join(f"{kind}_temp_path {short_dir}/{kind};" for kind in TEMPORARY)
    (short_dir / "nginx.conf").write_text(
        f"daemon off; pid {short_dir}/pid; events {{}} "
        f"http {{ access_log off; gzip on; gzip_types application/json; {folders} {server} }}"
    )
    with subprocess.Popen([nginx, "-e", "stderr", "-c", short_dir / "nginx.conf"]) as process:
        wait_until((short_dir / "pid").exists)
        yield f"https://127.0.0.1:{port}{request.param}"
        process.terminate()


def test_the_whole_page_works_through_it(proxy, both, door):
    with both[0].context.browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(f"{proxy}#/event/{door.history.events['fox']}")
        log_in(page)
        wait_until(lambda: page.locator("video").evaluate("video => video.currentTime"))
        assert [cookie["secure"] for cookie in context.cookies()] == [True]
        page.goto(f"{proxy}#/cameras")
        expect(page.locator(".camera .stage:not([data-old])")).to_have_count(3)
        page.locator(".camera").last.click()
        expect(page.locator(".verdict")).to_have_text("Quiet")
        page.goto(f"{proxy}#/settings")
        page.get_by_label("Confirm").fill("2s")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#notice")).to_contain_text("Saved")
        door.daemon.stop()
        expect(page.locator("#banner")).to_contain_text("proxy gets no answer")
        door.start()
        log_in(page)
        expect(page.locator("#state")).to_have_text("Watching")
