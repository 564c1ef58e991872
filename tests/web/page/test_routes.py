"""The API of the same three daemons, without a browser."""

import fcntl
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import simplejpeg

from tests.support.waiting import wait_until
from tests.web.page.history import DAY

ROUTES = [
    *(f"GET /api/{path}" for path in ("settings", "settings/form", "cameras", "preview.jpg")),
    *(f"GET /api/{path}" for path in (f"timeline?day={DAY}", "events/1", "activity/1")),
    *(
        f"{method} /api/{kind}/1"
        for method in ("PATCH", "DELETE")
        for kind in ("events", "activity")
    ),
    "PATCH /api/settings",
    "GET /api/playable/clips/a.mp4",
    "GET /cameras/shed/snapshot.jpg",
    "POST /cameras/shed/api/arm",
]


@pytest.fixture
def editable(door):
    yield door
    door.restore()


def patch(camera, changes, **headers):
    return camera.ask("/api/settings", changes, method="PATCH", headers=headers)


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_is_refused_without_the_login_and_from_another_site(door, route):
    method, path = route.split()
    assert door.fetch(path, method=method).status == 401
    for foreign in ({"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://other.example"}):
        assert door.ask(path, method=method, headers=foreign).status == 403


def test_every_documented_route_exists(door):
    manual = (Path(__file__).parents[3] / "docs/api.md").read_text()
    paths = re.findall(r"`GET (/[a-z./]+)`", manual)
    assert len(paths) > 10
    assert [path for path in paths if door.ask(path, method="HEAD").status == 404] == []


def test_every_documented_problem_has_plain_words(door):
    manual = (Path(__file__).parents[3] / "docs/records.md").read_text()
    rows = manual[manual.index("| `camera_lost`") :].partition("\n\n")[0]
    names = re.findall(r"`(\w+)`", "".join(row.split("|")[1] for row in rows.splitlines()))
    titles = door.ask("/static/camera.js").body.decode()
    assert len(names) > 10 and [name for name in names if f"  {name}: " not in titles] == []


def test_settings_are_shaped_like_the_file_and_hold_no_secret(editable):
    shown = editable.ask("/api/settings")
    assert set(shown.json()) == {
        "detection",
        "privacy",
        "events",
        "recording",
        "schedule",
        "source",
    }
    assert shown.json()["source"] == {"rotate": 0, "hflip": False, "vflip": False}
    assert shown.json()["events"]["quiet_gap"] == "1s"
    changed = patch(editable, {"detection": {"zones": {"path": None}}})
    assert changed.status == 200 and list(changed.json()["detection"]["zones"]) == ["porch"]
    assert len(editable.ask("/api/status").json()["areas"]["zones"]) == 1
    assert patch(editable, {}, **{"If-Match": shown.headers["ETag"]}).status == 409
    assert patch(editable, {}, **{"If-Match": changed.headers["ETag"]}).status == 200
    assert patch(editable, {"web": {"password_hash": None}}).status == 403
    assert patch(editable, {"events": {"confirm": -1}}).status == 400
    assert patch(editable, b"[]").status == 400


def test_with_no_tag_a_patch_is_refused_until_an_edit_has_been_seen(editable):
    with editable.daemon.config_path.open("a") as file:
        file.write("# mine\n")
    assert patch(editable, {"events": {"confirm": "2s"}}).status == 409
    editable.ask("/api/settings")
    assert patch(editable, {"events": {"confirm": "2s"}}).status == 200
    assert "# mine" in editable.daemon.config_path.read_text()


def test_a_privacy_zone_stays_on_its_ground_however_the_picture_is_turned(editable):
    def picture():
        return simplejpeg.decode_jpeg(editable.ask("/snapshot.jpg").body, "gray")[..., 0].astype(
            int
        )

    corner = {"points": [[0, 0], [0.5, 0], [0.5, 0.25], [0, 0.25]]}
    assert patch(editable, {"privacy": {"window": corner}}).status == 200
    upright = picture()
    assert upright[:50, :150].max() < 20
    for source, wanted in [
        ({"rotate": 90}, np.rot90(upright, -1)),
        ({"hflip": True}, np.rot90(upright[:, ::-1], -1)),
        ({"rotate": 270, "hflip": False, "vflip": True}, np.rot90(upright[::-1])),
    ]:
        assert patch(editable, {"source": source}).status == 200
        wait_until(lambda w=wanted: (p := picture()).shape == w.shape and abs(p - w).mean() < 5)


@pytest.mark.parametrize(
    ("wanted", "status", "part"),
    [
        ("bytes=-10", 206, slice(-10, None)),
        ("bytes=5-", 206, slice(5, None)),
        ("bytes=9999999-", 416, None),
        ("lines=1", 416, None),
    ],
)
def test_ranges(door, wanted, status, part):
    clip = door.history.clips["fox"][0]
    reply = door.ask(f"/files/{clip.relative_to(door.history.root)}", headers={"Range": wanted})
    assert reply.status == status
    assert part is None or reply.body == clip.read_bytes()[part]


def test_clips_on_a_hung_disk_hold_up_nothing_else(door):
    clip = door.history.clips["fox"][0]
    path, before = f"/files/{clip.relative_to(door.history.root)}", signal.getsignal(signal.SIGIO)
    signal.signal(signal.SIGIO, signal.SIG_IGN)
    try:
        with ThreadPoolExecutor(12) as players, clip.open("rb") as holder:
            fcntl.fcntl(holder, fcntl.F_SETLEASE, fcntl.F_WRLCK)  # now opening it blocks
            plays = [players.submit(door.ask, path) for _ in range(12)]
            wait_until(lambda: fcntl.fcntl(holder, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
            for other in ("/api/status", "/api/settings", "/snapshot.jpg", "/static/main.js"):
                assert door.ask(other).status == 200
            assert not any(play.done() for play in plays)
    finally:
        signal.signal(signal.SIGIO, before)
    assert {play.result().body for play in plays} == {clip.read_bytes()}
