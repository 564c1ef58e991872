"""Small synthetic videos."""

import shutil
import subprocess
from fractions import Fraction

import av
import numpy as np

from tests.support.needs import need


def walker_frames(duration_s, walks=((3.0, 6.0),), size=(320, 240), fps=10, seed=0):
    """RGB pictures of a textured wall, which a red figure crosses from left to right."""
    width, height = size
    random = np.random.default_rng(seed)
    tiles = random.integers(90, 170, (height // 8 + 1, width // 8 + 1, 1))
    wall = tiles.repeat(8, 0).repeat(8, 1)[:height, :width].repeat(3, 2)
    for index in range(round(duration_s * fps)):
        picture = wall + random.integers(-2, 3, (height, width, 1))
        for start_s, end_s in walks:
            if start_s <= index / fps < end_s:
                left = int((index / fps - start_s) / (end_s - start_s) * width * 0.9)
                picture[height * 2 // 5 : height * 4 // 5, left : left + width // 10] = 200, 30, 30
        yield picture.astype(np.uint8)


def write_video(path, pictures, fps=10, codec="libx264", pixels="yuv420p", times_s=None, **options):
    """Encode RGB or grey arrays. `times_s` gives a variable rate; `options` are the codec's."""
    if codec == "libx264":
        options = {"preset": "veryfast", "crf": "18", "g": str(fps), **options}
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=fps, options=options)
        stream.codec_context.pix_fmt = pixels
        if times_s:
            stream.codec_context.time_base = Fraction(1, 1000)
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "rgb24" if picture.ndim == 3 else "gray")
            frame.time_base = stream.codec_context.time_base or Fraction(1, fps)
            frame.pts = round(times_s[index] * 1000) if times_s else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def ffmpeg(*arguments):
    """Debian's program, as a maker and a reader of video that is not ours."""
    need(shutil.which("ffmpeg"), "ffmpeg")
    command = ["ffmpeg", "-v", "error", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout
