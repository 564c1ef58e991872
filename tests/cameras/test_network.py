"""Network cameras, against a real server on loopback."""

from itertools import pairwise

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stirwatch.model.errors import ConfigError
from stirwatch.model.video import Gap
from stirwatch.settings.camera_url import CameraUrl
from stirwatch.settings.loader import parse_settings
from tests.cameras.network_camera import NetworkCamera
from tests.support.certificates import self_signed
from tests.support.waiting import wait_until


def source(url):
    return f"type: url, url: '{url}', timeout: 3s"


def test_frames_keep_real_time_and_come_as_the_camera_sent_them(server, read):
    server.fps = 6
    reader = read(source(server.url()))
    frames, stream = reader.wait_for_frames(12), reader.packets[-1].stream
    assert (stream.width, stream.height) == (320, 240)
    assert frames[0].offset_s == 0
    assert frames[11].offset_s > 8 / 6
    assert (stream.codec, stream.is_playable) == (
        ("h264", True) if server.scheme == "rtsp" else ("mjpeg", False)
    )


def test_a_server_that_stops_and_returns_at_another_size(server, read):
    reader = read(source(server.url()))
    reader.wait_for_frames()
    server.stop()
    wait_until(lambda: "refused" in reader.problems.standing().get("camera_lost", ""))
    server.size = (160, 120)
    server.start()
    reader.wait_for_health(False, True)
    assert reader.wait_for_frames()[-1].full().width == 160
    assert any(isinstance(item, Gap) for item in reader.items)
    assert all(a.offset_s <= b.offset_s for a, b in pairwise(reader.items))


def test_a_server_that_falls_silent(server, read):
    reader = read(source(server.url()))
    reader.wait_for_frames()
    server.silent = True
    reader.wait_for_health(False)
    server.silent = False
    reader.wait_for_health(False, True)


def test_a_server_that_is_down_at_the_start_is_waited_for(server, read):
    server.stop()
    reader = read(source(server.url()))
    reader.wait_for_health(False)
    server.start()
    assert reader.wait_for_frames()[0].offset_s == 0


@pytest.mark.parametrize("typed", ["admin:p#s/s w?r+d@1", "admin:p%23s%2Fs%20w%3Fr+d%401"])
def test_a_password_works_as_typed_or_escaped(server, read, typed):
    server.credentials = "admin:p#s/s w?r+d@1"
    read(source(server.url(typed))).wait_for_frames()


def test_refusals_name_the_cause_and_no_secret(server, read):
    server.credentials = "admin:right"
    place = f"the camera at {server.scheme}://127.0.0.1:{server.port}"
    assert read(source(server.url("admin:wrong"))).failure() == (
        f"{place} refused the login: check the user and password"
    )
    assert read(source(server.url("admin:right", "/other?pwd=right"))).failure() == (
        f"{place} has no such stream: check the path in source.url"
    )


@pytest.mark.parametrize("server", ["http"], indirect=True)
def test_a_camera_that_serves_single_pictures_is_polled(server, read):
    reader = read(source(server.url(path="/snapshot")) + ", fps: 5")
    frames = reader.wait_for_frames(6)
    assert frames[5].offset_s > 0.8 and not reader.records
    assert frames[-1].full().width == 320


@pytest.fixture(params=["https", "rtsps"])
def encrypted(request, tmp_path):
    camera = NetworkCamera(request.param, "admin:right", certificate=self_signed(tmp_path))
    yield camera
    camera.stop()


def test_a_camera_that_proves_itself_or_need_not(encrypted, read):
    address = source(encrypted.url("admin:right"))
    read(f"{address}, check_certificate: false").wait_for_frames()
    trusting = read(f"{address}, ca_file: {encrypted.certificate}")
    if encrypted.scheme == "rtsps" and av.library_versions["libavformat"] < (62,):
        assert "before version 8" in trusting.failure()
    else:
        trusting.wait_for_frames()


@pytest.mark.parametrize("trusted", ["the system's", "another", "another address's", "garbage"])
def test_the_password_never_reaches_an_impostor(encrypted, read, tmp_path, trusted):
    certificate = self_signed(tmp_path / "other", "127.0.0.2")
    if trusted == "another address's":
        encrypted.stop()
        encrypted.certificate = certificate
        encrypted.start()
    elif trusted == "garbage":
        certificate.write_text("not a certificate")
    ca_file = "" if trusted == "the system's" else f", ca_file: {certificate}"
    failure = read(source(encrypted.url("admin:right")) + ca_file).failure()
    assert "source.c" in failure and "right" not in failure
    assert encrypted.requests == 0


@pytest.mark.parametrize(
    "line",
    [
        "url: rtps://admin:hunter2@camera/",
        "url: rtsp://admin:hunter2@/stream",
        "url: rtsp://admin:hunter2/stream",
        "url: rtsp://admin:12/hunter2@camera/",
        "url: rtsp://admin:hunter2@camera/a@b",
        "url: [rtsp://admin:hunter2@camera/]",
        "url: 'rtsp://admin:hunter2@camera/",
        "url: rtsp://admin:hunter2@camera/" + "x" * 3000,
        "ulr: rtsp://admin:hunter2@camera/",
        "path: rtsp://admin:hunter2@camera/",
    ],
    ids=lambda line: line[:40],
)
def test_a_bad_address_is_refused_without_being_quoted(line):
    with pytest.raises(ConfigError) as refusal:
        parse_settings(f"source:\n  type: url\n  {line}\n")
    assert "hunter2" not in str(refusal.value)


@given(st.text("ab1:/@?#%[] \\é", max_size=8), st.text("ab1:/@?#%[] \\é", max_size=8))
def test_whatever_surrounds_it_the_password_is_not_shown(before, after):
    try:
        shown = str(CameraUrl(f"rtsp://admin:{before}hunter2{after}@camera:554/live?pwd=hunter2"))
    except ValueError as error:
        assert "hunter2" not in str(error)
    else:
        assert shown == "rtsp://camera:554"
