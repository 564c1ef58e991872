"""A synthetic garden: someone walks through every twenty seconds, and a cloud's shadow passes."""

import itertools
import math
from collections.abc import Iterator

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageDraw, ImageFilter

from stirwatch.model.video import Packet, Stream

WIDTH, HEIGHT, FPS = 640, 360, 10
PERIOD_S = 20.0
WALK_S = 2.5, 9.5
CLOUD_S = 13.0, 19.0
_COATS = "#b8322a", "#27408b", "#e0a21b", "#5b2a86"


class Demo:
    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._garden = _garden(self._random)
        self._noise = self._random.normal(0, 1.5, (2 * HEIGHT, WIDTH, 1)).astype(np.float32)

    def packets(self) -> Iterator[Packet]:
        stream, reformatter = Stream("raw", WIDTH, HEIGHT), VideoReformatter()
        for number in itertools.count():
            drawn = av.VideoFrame.from_ndarray(self._picture(number / FPS), format="rgb24")
            yield Packet(
                stream, number, number / FPS, True, reformatter.reformat(drawn, format="yuv420p")
            )

    def _picture(self, offset_s: float) -> np.typing.NDArray[np.uint8]:
        visit, time_s = divmod(offset_s, PERIOD_S)
        picture = self._garden.copy()
        if 0 <= (walked := _share(time_s, *WALK_S)) <= 1:
            x = -30 + (WIDTH + 60) * (1 - walked if visit % 2 else walked)
            _draw_walker(ImageDraw.Draw(picture), x, time_s, _COATS[int(visit) % len(_COATS)])
        pixels = np.asarray(picture, np.float32)
        if 0 <= (drifted := _share(time_s, *CLOUD_S)) <= 1:
            across = np.linspace(0, 1, WIDTH, dtype=np.float32)[:, None]
            pixels *= 1 - 0.35 * np.exp(-(((across + 1 - 3 * drifted) / 0.4) ** 2))
        top = self._random.integers(HEIGHT)
        pixels += self._noise[top : top + HEIGHT]
        return pixels.clip(0, 255).astype(np.uint8)


def _share(time_s: float, start_s: float, end_s: float) -> float:
    return (time_s - start_s) / (end_s - start_s)


def _garden(random: np.random.Generator) -> Image.Image:
    picture = Image.new("RGB", (WIDTH, HEIGHT), "#a9cbe6")
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 190, WIDTH, HEIGHT), "#5f8c46")
    for x in range(0, WIDTH, 16):
        draw.rectangle((x, 160, x + 11, 205), "#d9d2c0")
    draw.rectangle((350, 85, 590, 225), "#c9a583")
    draw.polygon([(330, 88), (470, 20), (610, 88)], "#6d4036")
    for x in (372, 522):
        draw.rectangle((x, 120, x + 46, 170), "#41566b", "#f2eee4", 4)
    draw.rectangle((448, 135, 492, 225), "#2f4f46", "#f2eee4", 3)
    draw.polygon([(448, 226), (492, 226), (520, 290), (420, 290)], "#b3ada1")
    draw.rectangle((0, 285, WIDTH, 335), "#a39e94")
    draw.rectangle((112, 130, 130, 235), "#5a4030")
    for x, y, radius in ((120, 90, 58), (78, 122, 38), (165, 118, 40), (290, 212, 26)):
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), "#35652f")
    texture = random.normal(1, 0.07, (HEIGHT, WIDTH, 1))
    texture[:160] = 1 + (texture[:160] - 1) / 3
    rough = (np.asarray(picture) * texture).clip(0, 255).astype(np.uint8)
    return Image.fromarray(rough).filter(ImageFilter.GaussianBlur(0.6))


def _draw_walker(draw: ImageDraw.ImageDraw, x: float, time_s: float, coat: str) -> None:
    stride = 17 * math.sin(time_s * 6)
    for side in (-1, 1):
        draw.line((x, 262, x + side * stride, 318), "#23262e", 11)
        draw.line((x, 218, x - side * stride * 1.2, 262), coat, 8)
    draw.rounded_rectangle((x - 14, 207, x + 14, 270), 9, coat)
    draw.ellipse((x - 11, 183, x + 11, 209), "#8a5a3c")
