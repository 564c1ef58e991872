"""The real daemon, over HTTP."""

import base64
import json
import socket
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import simplejpeg
from prometheus_client.parser import text_string_to_metric_families

from stirwatch.outputs.web.server import MAX_CONNECTIONS
from tests.support.daemon import Daemon
from tests.support.site import LEFT, SKY, Site, zones
from tests.support.waiting import wait_until

CORNER = [[0.8, 0.5], [1, 0.5], [1, 1], [0.8, 1]]


@pytest.fixture(scope="module")
def site(walk, tmp_path_factory):
    config = walk | zones(left=LEFT, sky=SKY)
    config["detection"] |= {"absorb_after": "90s"}
    config["detection"]["zones"]["sky"]["sensitivity"] = 0.3
    config |= {"privacy": {"corner": {"points": CORNER}}, "analysis": {"max_width": 160}}
    daemon = Daemon(tmp_path_factory.mktemp("api"), config | {"camera": 'a "b"\\'})
    try:
        daemon.wait_for("clip")
        yield Site(daemon)
    finally:
        daemon.kill()


def live_frames(site):
    with site.open("/api/live") as stream:
        yield from (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))


def test_every_picture_has_its_size_and_its_privacy_zone_blanked(site):
    with site.open("/stream.mjpg") as stream:
        assert stream.headers["Content-Type"] == "multipart/x-mixed-replace; boundary=frame"
        assert stream.readline() == b"--frame\r\n"
        _, length, _ = (stream.readline() for _ in range(3))
        streamed = stream.read(int(length.split()[1]))
    for jpeg, width in [
        (site.fetch("/snapshot.jpg").body, 320),
        (site.fetch("/background.jpg").body, 160),
        (streamed, 160),
        (base64.b64decode(next(live_frames(site))["picture"]), 160),
    ]:
        picture = simplejpeg.decode_jpeg(jpeg)
        assert picture.shape[1] == width
        assert picture[-width // 4 :, -width // 8 :].max() < 20
        assert picture[: width // 8].mean() > 80


def test_a_live_frame_has_the_walker_in_its_mask_track_and_zone(site):
    frame = next(f for f in live_frames(site) if f["zones"][0]["reason"] == "motion")
    left, sky = frame["zones"]
    assert left["activity"] > left["trigger_level"] > sky["activity"]
    rows, first, end = np.frombuffer(base64.b64decode(frame["runs"]), "<u2").reshape(-1, 3).T
    assert (rows.min(), rows.max()) == pytest.approx((48, 95), abs=4)
    x, _, width, _ = frame["tracks"][0]["box"]
    assert (first.min(), end.max()) == pytest.approx((160 * x, 160 * (x + width)), abs=4)


def test_events_by_day_and_zone_with_their_files(site):
    clip = site.daemon.wait_for("clip")
    day = site.fetch("/api/days").json()["days"][-1]["day"]
    first = site.fetch(f"/api/events?day={day}&zone=left").json()["events"][-1]
    assert (first["event"], first["clips"]) == (clip["event"], [clip["path"]])
    for query in ("zone=sky", "day=1999-01-01", f"before={first['event']}"):
        assert site.fetch(f"/api/events?{query}").json() == {"events": [], "more": False}
    part = site.fetch(f"/files/{clip['path']}", headers={"Range": "bytes=10-99"})
    assert part.status == 206
    assert part.body == (site.daemon.storage / clip["path"]).read_bytes()[10:100]
    assert simplejpeg.is_jpeg(site.fetch(f"/files/{first['snapshots'][0]}?thumbnail").body)


def test_no_file_is_served_but_stored_footage(site):
    storage = site.daemon.storage
    outside = storage.parent / "outside.mp4"
    outside.write_text("secret")
    (storage / "clips" / "link.mp4").symlink_to(outside)
    log = next((storage / "events").rglob("*.jsonl")).relative_to(storage)
    climbs = ["../outside.mp4", "clips/..%2f..%2foutside.mp4", "%2e%2e/outside.mp4"]
    for path in [*climbs, outside, "clips/link.mp4", log, "clips", ".", "%00", "x" * 999]:
        assert site.fetch(f"/files/{path}").status == 404, path
    assert site.fetch("/static/..%2fserver.py").status in (403, 404)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/arm", b"{", 400, "body"),
        ("/api/arm", {"armed": "no"}, 400, "bool"),
        ("/api/arm", b'{"armed": false, "x": ' + b"[" * 99_999, 400, "x"),
        ("/api/arm", None, 405, "Method"),
        ("/api/events?limit=0", None, 400, "limit"),
        ("/api/events?day=yesterday", None, 400, "day"),
        ("/api/events?zones=left", None, 400, "zones"),
        ("/api/events?object=ghost", None, 400, "object"),
        ("/api/timeline?day=2020-02-31", None, 400, "no such day"),
        ("/api/events/999999", None, 404, "not stored"),
        ("/api/activity/999999", None, 404, "not stored"),
        ("/cameras/nowhere/api/status", None, 404, "no such camera"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_its_cause(site, path, body, status, cause):
    reply = site.fetch(path, body)
    assert reply.status == status and cause in reply.json()["error"]
    assert site.daemon.status()["armed"]


def test_oversized_and_garbled_requests_are_refused_without_a_traceback(site):
    assert site.fetch("/api/arm", b"", {"Content-Length": "9999999"}).status == 413
    with socket.create_connection(site.address) as client:
        client.sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
        assert b" 400 " in client.recv(100)
    assert "Traceback" not in site.daemon.log()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "["},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"X-Forwarded-For": "127.0.0.2"},
    ],
)
def test_foreigners_cannot_disarm(site, headers):
    assert site.fetch("/api/arm", {"armed": False}, headers).status == 403
    assert site.daemon.status()["armed"]


def test_metrics_parse_and_are_all_documented(site):
    families = list(text_string_to_metric_families(site.fetch("/metrics").body.decode()))
    samples = {sample.name: sample for family in families for sample in family.samples}
    assert samples["stirwatch_events_total"].labels == {"camera": 'a "b"\\'}
    for name in ("events_total", "analysis_fps", "stage_seconds_total", "storage_used_bytes"):
        assert samples[f"stirwatch_{name}"].value > 0
    assert samples["process_resident_memory_bytes"].value > 0
    manual = (Path(__file__).parents[2] / "docs/metrics.md").read_text()
    assert [name for name in samples if name.startswith("stirwatch") and name not in manual] == []


def test_viewers_are_bounded_and_one_who_never_reads_holds_up_nobody(start_daemon, walk):
    site = Site(start_daemon(walk | {"web": {"max_viewers": 2}}))
    with site.open("/stream.mjpg"):
        frames = live_frames(site)
        offsets_s = [next(frames)["offset_s"] for _ in range(30)]
        assert offsets_s == sorted(set(offsets_s))
        assert site.fetch("/stream.mjpg").status == 503
    wait_until(lambda: site.open("/stream.mjpg").status == 200)
    assert site.daemon.stop() == 0 and "Traceback" not in site.daemon.log()


def test_connections_are_bounded(site):
    with ExitStack() as crowd:
        for _ in range(MAX_CONNECTIONS + 40):
            crowd.enter_context(socket.create_connection(site.address))
        wait_until(lambda: site.daemon.status()["drops"].get("web_connections"))
    wait_until(lambda: len(list(Path(f"/proc/{site.daemon.process.pid}/fd").iterdir())) < 50)
    assert site.fetch("/api/status").status == 200


def test_aiohttp_is_loaded_by_the_first_visit(start_daemon, walk):
    site = Site(start_daemon(walk))
    libraries = Path(f"/proc/{site.daemon.process.pid}/maps")
    assert "aiohttp" not in libraries.read_text()
    assert site.fetch("/").status == 200
    assert "aiohttp" in libraries.read_text()


def test_a_busy_port_is_a_problem_until_it_is_free(start_daemon, walk):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        daemon = start_daemon(walk | {"web": {"port": squatter.getsockname()[1]}})
        assert "another program" in daemon.wait_for("health", problem="web", ok=False)["detail"]
    daemon.wait_for("health", problem="web", ok=True)
    assert Site(daemon).fetch("/api/status").status == 200
