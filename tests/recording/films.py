"""Numbered video files for the real daemon, one for each recording path."""

from tests.recording.numbered import number
from tests.support.videos import walker_frames, write_video

FPS = 20
# The bar code changes with every frame, and is not motion.
IGNORE_THE_CODE = {"ignore": {"code": {"points": [[0, 0], [1, 0], [1, 0.1], [0, 0.1]]}}}


def film(folder, path, pictures):
    """H.264 with B-frames is passed through; MPEG-4 has to be encoded again."""
    numbered = (number(picture.copy(), index) for index, picture in enumerate(pictures))
    if path == "packets":
        return write_video(folder / "film.mp4", numbered, FPS)
    return write_video(folder / "film.mkv", numbered, FPS, "mpeg4", b="4M")


def still(duration_s):
    return walker_frames(duration_s, walks=(), fps=FPS)


def walk_stand_walk():
    """Enters at 5 s, stands from 6.5 s to 8.5 s, and has left by 10 s."""
    walk = list(walker_frames(3, walks=((0, 3),), fps=FPS))
    half = len(walk) // 2
    return [*still(5), *walk[:half], *[walk[half]] * 2 * FPS, *walk[half:], *still(6)]


def playing(video, *, loop=False, **config):
    source = {"type": "file", "path": video, "loop": loop}
    return {"source": source, "detection": IGNORE_THE_CODE, **config}
