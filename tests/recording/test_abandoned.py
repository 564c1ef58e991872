"""A clip that is dropped before its end, as at a failure or an exit."""

import subprocess
import sys

from tests.support.videos import walker_frames, write_video

# In a process of its own, since the fault is a segmentation fault.
ABANDON = """
import gc, sys
from pathlib import Path
from stirwatch.camera.file import FileSource
from stirwatch.recording.mp4 import Mp4
from stirwatch.settings.root import Settings

packets = []
list(FileSource(Path(sys.argv[1]), Settings()).frames(packets.append))
for fate in "dropped", "collected in a cycle", "left until the exit":
    clip = Mp4(packets[0].stream, packets[0])
    assert b"moof" in b"".join(clip.add([packet]) for packet in packets)
    if fate != "dropped":
        clip.itself = clip
    if fate != "left until the exit":
        del clip
        gc.collect()
"""


def test_an_unfinished_mp4_can_be_collected(tmp_path):
    video = write_video(tmp_path / "in.mp4", walker_frames(2.5, size=(64, 48)), bf="0")
    done = subprocess.run([sys.executable, "-c", ABANDON, video], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
