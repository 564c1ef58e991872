"""Snapshots and re-encoded clips keep the camera's colours, whichever matrix it uses."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.support.site import Site
from tests.support.videos import ffmpeg

GREEN = 40, 200, 60
CORNER = [[0, 0], [0.1, 0], [0.1, 0.1]]


def middle(picture):
    with Image.open(io.BytesIO(picture)) as image:
        return np.array(image.convert("RGB").getpixel((image.width // 2, image.height // 2)))


@pytest.mark.parametrize(
    ("size", "matrix", "tag"),
    [
        ("320x240", "bt709", "bt709"),
        ("1280x720", "bt709", "unknown"),
        ("1280x720", "bt601", "smpte170m"),
    ],
)
def test_green_stays_green(start_daemon, tmp_path, size, matrix, tag):
    video, colour = tmp_path / "green.mp4", bytes(GREEN).hex()
    scene = (
        f"color=0x{colour}:{size}:5:2,format=rgb24,scale=out_color_matrix={matrix},format=yuv420p"
    )
    ffmpeg("-f", "lavfi", "-i", scene, "-colorspace", tag, "-preset", "ultrafast", video)
    source = {"type": "file", "path": video, "loop": True}
    daemon = start_daemon({"source": source, "privacy": {"corner": {"points": CORNER}}})
    site = Site(daemon)
    pictures = [site.fetch(path).body for path in ("/snapshot.jpg", "/background.jpg")]
    daemon.request("trigger")
    pictures.append((daemon.storage / daemon.wait_for("snapshot")["path"]).read_bytes())
    assert daemon.stop() == 0
    clip = daemon.storage / daemon.wait_for("clip")["path"]
    pictures.append(ffmpeg("-i", clip, "-frames:v", 1, "-f", "image2pipe", "-c:v", "png", "-"))
    # With the wrong matrix, green is out by over 20 levels.
    assert [np.abs(middle(picture) - GREEN).max() <= 6 for picture in pictures] == [True] * 4
