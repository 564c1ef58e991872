"""R2: clips play, seek and show their true length in Chromium."""

import base64
import json
import shutil

import numpy as np
import pytest

from stirwatch.recording import mp4
from tests.recording.films import FPS, IGNORE_THE_CODE, film, walk_stand_walk
from tests.recording.numbered import number_in, play
from tests.recording.rig import PATHS, Rig
from tests.support.browser import chromium
from tests.support.daemon import stirwatch

WATCH = """async ([data, times]) => {
    const video = Object.assign(document.createElement("video"), {muted: true});
    const next = name => new Promise((done, fail) => {
        video.addEventListener(name, done, {once: true});
        video.onerror = () => fail(new Error(video.error.message));
    });
    document.body.append(video);
    const bytes = Uint8Array.from(atob(data), letter => letter.charCodeAt(0));
    video.src = URL.createObjectURL(new Blob([bytes], {type: "video/mp4"}));
    await next("loadeddata");
    const duration = video.duration, rows = [];
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d");
    for (const time of times) {
        const shown = new Promise(done => video.requestVideoFrameCallback(done));
        video.currentTime = time;
        await Promise.all([next("seeked"), shown]);
        canvas.drawImage(video, 0, 0);
        const row = canvas.getImageData(0, 3, video.videoWidth, 1).data;
        rows.push([...row.filter((_, index) => index % 4 == 1)]);
    }
    video.currentTime = duration - 0.4;
    await Promise.all([next("ended"), video.play()]);
    return {duration, rows};
}"""


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page()


def check_in_browser(page, clip, fps):
    played = play(clip)
    count = len(played.numbers)
    wanted = [count * 3 // 4, count // 4, count // 2 + 1]
    times_s = [played.times_s[index] + 0.5 / fps for index in wanted]
    seen = page.evaluate(WATCH, [base64.b64encode(clip.read_bytes()).decode(), times_s])
    assert seen["duration"] == pytest.approx(count / fps, abs=0.11)
    shown = [number_in(np.array([row])) for row in seen["rows"]]
    assert shown == [played.numbers[index] for index in wanted]


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("ending", ["finished", "finished by an old FFmpeg", "salvaged"])
def test_a_clip_plays_and_seeks(page, tmp_path, monkeypatch, path, ending):
    if ending == "finished by an old FFmpeg":
        monkeypatch.setitem(mp4._OPTIONS, "movflags", mp4._OPTIONS["movflags"].split("+hybrid")[0])
    with Rig(tmp_path / "s", path) as rig:
        rig.feed(4)
        event = rig.start()
        rig.feed(6)
        rig.settle()
        killed = shutil.copytree(rig.root, tmp_path / "killed")
        rig.end(event)
    if ending == "salvaged":
        with Rig(killed) as rig:
            pass
    check_in_browser(page, rig.root / rig.find("clip")[0]["path"], rig.fps)


def test_b_frames_that_were_passed_through(page, tmp_path):
    config = tmp_path / "scan.yaml"
    config.write_text(json.dumps({"detection": IGNORE_THE_CODE}))
    video = film(tmp_path, "packets", walk_stand_walk())
    stirwatch("scan", video, "-c", config, "--clips", tmp_path / "cut", check=True)
    (clip,) = (tmp_path / "cut").iterdir()
    check_in_browser(page, clip, FPS)
