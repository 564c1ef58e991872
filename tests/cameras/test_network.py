"""Network cameras, against a real server on loopback."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stirwatch.camera.frames import _Jpegs
from stirwatch.model.errors import ConfigError
from stirwatch.model.video import Gap, Sound
from stirwatch.settings.camera_url import CameraUrl
from stirwatch.settings.loader import parse_settings
from tests.cameras.network_camera import NetworkCamera
from tests.recording.numbered import number_in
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
    assert all(a.offset_s <= b.offset_s for a, b in pairwise(reader.frames()))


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
    read(f"{address}, ca_file: {encrypted.certificate}").wait_for_frames()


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


@pytest.mark.parametrize("password", ["#secret#", "p@ss#1", "a" + "!" * 46, "100%41 /?+:\u00e9"])
def test_any_password_works_under_its_own_key_and_most_in_the_address(server, read, password):
    server.credentials = f"admin:{password}"
    read(f"{source(server.url())}, username: admin, password: '{password}'").wait_for_frames()
    if "%" not in password:
        read(source(server.url(server.credentials))).wait_for_frames()


def test_an_address_needs_no_type():
    assert parse_settings("source: {url: rtsp://camera/}").source.type == "url"


@pytest.mark.parametrize("server", ["http"], indirect=True)
@pytest.mark.parametrize(
    "habits",
    [{"has_first_boundary": False}, {"framing": "--frame\r\nContent-Length: 0\r\n\r\n"}],
    ids=["no first boundary", "no length"],
)
def test_jpegs_come_through_careless_framing(server, read, habits):
    vars(server).update(habits, is_numbered=True)
    frames = read(source(server.url())).wait_for_frames(5)
    assert [number_in(frame.full().planes[0]) for frame in frames[:5]] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("server", ["http"], indirect=True)
def test_a_jpeg_is_decoded_only_when_looked_at_and_no_larger_than_needed(server, read, monkeypatch):
    widths, decode = [], _Jpegs._decode
    monkeypatch.setattr(
        _Jpegs, "_decode", lambda *args: widths.append((frame := decode(*args)).width) or frame
    )
    frame = read(source(server.url()), "analysis: {max_width: 80}").wait_for_frames(8)[-1]
    assert not widths
    assert (frame.analysis().width, frame.full().width) == (80, 320) == tuple(widths)


@pytest.mark.parametrize("server", ["rtsp"], indirect=True)
def test_a_rare_keyframe_is_waited_for_and_the_wait_is_explained(server, read):
    server.keyframe_every_s = server.first_keyframe_s = 5
    reader = read(f"url: '{server.url()}', timeout: 1s")
    reader.wait_for_health(False, True)
    assert "no keyframe yet" in reader.records[0].detail and reader.wait_for_frames()


@pytest.mark.parametrize("server", ["rtsp"], indirect=True)
@pytest.mark.parametrize(("change", "normal"), [("silent", False), ("codec", "libx264")])
def test_a_connection_that_goes_on_without_its_video_is_opened_again(server, read, change, normal):
    server.has_sound = True
    reader = read(f"url: '{server.url()}', timeout: 2s", "recording: {audio: true}")
    reader.wait_for_frames()
    setattr(server, change, "libx265")
    reader.wait_for_health(False)
    setattr(server, change, normal)
    reader.wait_for_health(False, True)
    assert reader.wait_for_frames() and any(isinstance(each, Sound) for each in reader.packets)


@pytest.mark.parametrize("server", ["rtsp"], indirect=True)
def test_frames_of_one_stream_may_be_converted_on_many_threads(server, read):
    server.is_numbered = True
    frames = read(source(server.url()), "analysis: {max_width: 160}").wait_for_frames(20)[:20]

    def numbers(_):
        return [
            (number_in(each.full().planes[0]), number_in(each.analysis().planes[0]))
            for each in frames * 3
        ]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(numbers, range(4))) == [[(n, n) for n in range(20)] * 3] * 4


@pytest.mark.parametrize("server", ["rtsp"], indirect=True)
def test_a_reload_turns_the_picture_at_once_and_opens_the_sound(server, read):
    server.keyframe_every_s, server.has_sound = 60, True
    reader = read(source(server.url()))
    reader.wait_for_frames()
    turned = f"source: {{{source(server.url())}, rotate: 90}}\n"
    reader.camera.reconfigure(parse_settings(turned))
    assert reader.wait_for_frames(5)[-1].full().width == 240
    assert sum(packet.keyframe for packet in reader.packets) == 1 == reader.items.count(Gap())
    reader.camera.reconfigure(parse_settings(turned + "recording: {audio: true}"))
    wait_until(lambda: isinstance(reader.packets[-1], Sound))
    assert not reader.records


@pytest.mark.parametrize("server", ["rtsp"], indirect=True)
def test_sound_that_begins_late_is_in_step_before_the_camera_has_reported(server, read):
    server.has_sound, server.sound_from_s = True, 0.4
    reader = read(source(server.url()), "recording: {audio: true}")
    reader.wait_for_frames(30)
    sounds = [each for each in reader.packets if isinstance(each, Sound)]
    frames = [each for each in reader.packets if not isinstance(each, Sound)]
    sound = sounds[len(sounds) // 2]  # its samples are the number of the frame that it came with
    assert sound.offset_s == pytest.approx(frames[sound.data[0]].offset_s, abs=0.05)
