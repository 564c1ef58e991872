"""Clips that the daemon recorded play on the page in Firefox and WebKit."""

import subprocess
import tempfile
from pathlib import Path

import av
import pytest

from tests.support.daemon import Daemon
from tests.support.site import Site
from tests.support.videos import walker_frames, write_video
from tests.support.waiting import wait_until
from tests.web.other_browsers import firefox, webkit

pytestmark = pytest.mark.slow

ENCODINGS = {
    "ordinary": "-c copy",
    "interrupted": "-c copy",
    "h265": "-c:v libx265 -preset ultrafast -x265-params keyint=10:log-level=none",
    "sound": "-f lavfi -i sine -shortest -c:v copy -c:a aac",
}
PLAYED = """const video = document.querySelector("video");
return video?.currentTime > 1 && video.videoWidth === 320 && !video.error && {
  src: video.src, hasSound: Boolean(video.mozHasAudio || video.audioTracks?.length),
};"""
IS_LIVE = """return document.querySelector(".verdict") && !document.querySelector(".veil");"""


@pytest.fixture(scope="module")
def recorded():
    """The page, and an event for each kind of clip."""
    with tempfile.TemporaryDirectory(prefix="sw-") as name:
        folder, events = Path(name), {}
        quiet = write_video(folder / "quiet.mp4", walker_frames(30, walks=()))
        for kind, options in ENCODINGS.items():
            video = folder / f"{kind}.mp4"
            subprocess.run(
                ["ffmpeg", "-v", "error", "-i", quiet, *options.split(), video], check=True
            )
            config = {
                "source": {"type": "file", "path": video, "loop": True},
                "recording": {"audio": True, "post_roll": "0s"},
                "events": {"quiet_gap": "1s"},
            }
            daemon = Daemon(folder, config)
            try:
                events[kind] = _record(daemon, is_cut_short=kind == "interrupted")
            finally:
                daemon.kill()
        daemon = Daemon(folder, config)
        try:
            clips = {kind: daemon.wait_for("clip", event=event) for kind, event in events.items()}
            assert clips["interrupted"]["interrupted"]
            with av.open(str(daemon.storage / clips["h265"]["path"])) as clip:
                assert clip.streams.video[0].codec_context.name == "hevc"
            yield Site(daemon), events
        finally:
            daemon.kill()


def _record(daemon, is_cut_short):
    daemon.wait_until_watching()
    daemon.request("trigger", duration_s=60 if is_cut_short else 3)
    event = wait_until(lambda: daemon.status()["event"])
    if is_cut_short:
        frames = daemon.status()["counts"]["frames"]
        wait_until(lambda: daemon.status()["counts"]["frames"] > frames + 60)
    else:
        daemon.wait_for("clip", event=event)
    return event


@pytest.mark.parametrize("browser", [firefox, webkit])
def test_each_kind_of_clip_plays_and_so_does_the_live_view(browser, recorded, tmp_path):
    site, events = recorded
    with browser(tmp_path) as (visit, run):
        for kind, event in events.items():
            visit(f"{site.url}?{kind}#/event/{event}")
            played = wait_until(lambda: run(PLAYED), what=kind)
            print(browser.__name__, kind, played)
            assert played["hasSound"] == (kind == "sound")
            assert kind == "h265" or "/files/" in played["src"]
        visit(site.url)
        wait_until(lambda: run(IS_LIVE), what="the live view")
