from http.client import IncompleteRead

import pytest

from stirwatch.model.errors import ConfigError
from stirwatch.settings.loader import parse_settings
from stirwatch.settings.passwords import hash_password
from tests.support.site import Site
from tests.support.waiting import wait_until

PASSWORD = "pâte: à choux"
PRIVATE = [
    *("/api/status", "/api/days", "/api/events", "/api/live", "/metrics", "/files/clips/a.mp4"),
    *("/snapshot.jpg", "/background.jpg", "/stream.mjpg", "/static/../api/status"),
]


def locked(password, **web):
    return {"web": {"password_hash": hash_password(password), **web}}


@pytest.mark.parametrize(
    ("web", "cause"),
    [
        ("{host: 0.0.0.0}", "needs a password"),
        ("{host: '::'}", "needs a password"),
        ("{allowed_hosts: [cam.example]}", "need a password"),
        ("{password_hash: hunter22}", "not a password's hash"),
        ("{host: '127.0.0.1:80'}", "not an IP address"),
    ],
)
def test_unsafe_settings_are_refused(web, cause):
    with pytest.raises(ConfigError, match=cause):
        parse_settings(f"web: {web}")


def test_only_the_empty_page_is_public_and_guessing_is_slowed(start_daemon, walk):
    site = Site(start_daemon(walk | locked(PASSWORD, allowed_hosts=["Cam.example"])))
    assert [site.fetch(path).status for path in ("/", "/static/main.js")] == [200, 200]
    for path in PRIVATE:
        assert site.fetch(path).status in (401, 403, 404), path
    assert site.fetch("/api/arm", {"armed": False}).status == 401
    assert site.fetch("/metrics").headers["WWW-Authenticate"].startswith("Basic")
    proxied = {"Host": "cam.example", "X-Forwarded-Proto": "https"}
    assert site.fetch("/snapshot.jpg", headers=proxied, password=PASSWORD).status == 200
    cookie = site.fetch("/api/login", {"password": PASSWORD}, proxied).headers["Set-Cookie"]
    assert all(flag in cookie for flag in ("HttpOnly", "SameSite=Strict", "Secure"))

    wait_until(lambda: site.fetch("/api/status", password="a guess").status == 429)
    session = {"Cookie": cookie.partition(";")[0]}
    assert site.fetch("/api/status", headers=session).status == 200
    site.fetch("/api/logout", {}, session)
    assert site.fetch("/api/status", headers=session).status == 401
    assert "wrong web password from 127.0.0.1" in site.daemon.log()


def test_a_new_password_ends_sessions_and_streams(start_daemon, walk):
    site = Site(start_daemon(walk | locked(PASSWORD)))
    cookie = site.fetch("/api/login", {"password": PASSWORD}).headers["Set-Cookie"]
    session = {"Cookie": cookie.partition(";")[0]}
    with site.open("/stream.mjpg", headers=session) as stream:
        assert stream.readline() == b"--frame\r\n"
        site.daemon.reload(walk | locked("another one"))
        with pytest.raises((IncompleteRead, ConnectionResetError)):
            wait_until(lambda: not stream.read(50_000))
    assert site.fetch("/api/status", headers=session).status == 401
    assert site.fetch("/api/status", password=PASSWORD).status == 401
    assert site.fetch("/api/status", password="another one").status == 200
