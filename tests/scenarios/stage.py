"""A scene is a backdrop and a list of effects, filmed by a noisy 8-bit camera.

An effect is a function of the canvas and the time. They run in the order of the light's way:
the scenery, then whoever is in it, then the lighting, the weather and the camera.
"""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np


@dataclass(frozen=True)
class Take:
    """One way of filming a scenario. Strength 1 is the full disturbance."""

    backdrop: str
    width: int
    height: int
    fps: float
    seed: int = 0
    strength: float = 1.0
    is_real: bool = False  # people are cut out of footage, not drawn
    is_compressed: bool = False

    def __str__(self):
        size = f"{self.width}x{self.height}"
        extras = "-real" * self.is_real + "-h264" * self.is_compressed
        return f"{self.backdrop}-{size}-{self.fps:g}fps-seed{self.seed}-x{self.strength:g}{extras}"

    def grid(self):
        """Each pixel's place in picture fractions, as a row of x and a column of y."""
        x = (np.arange(self.width, dtype=np.float32) + 0.5) / self.width
        y = (np.arange(self.height, dtype=np.float32) + 0.5) / self.height
        return x[None], y[:, None]


@dataclass
class Canvas:
    yuv: np.ndarray  # float32 (3, height, width): luma above black, and chroma around zero
    noise: float  # the sigma that the camera will add
    visitors: list = field(default_factory=list)  # their boxes, in pixels


@dataclass
class Script:
    scenery: list = field(default_factory=list)
    after: list = field(default_factory=list)
    walker_enters_s: float = 0.0
    lasts_s: float = 0.0  # at least
    crf: int | None = None  # of the H.264 encoder that the frames go through


def ramp(time_s, start_s, length_s):
    """From 0 to 1, along a straight line."""
    return min(1.0, max(0.0, (time_s - start_s) / length_s))


def smoothstep(x):
    x = np.clip(x, 0, 1)
    return x * x * (3 - 2 * x)


def expose(canvas, rng):
    """Add the noise, clip, and pack as YUYV."""
    _, height, width = canvas.yuv.shape
    pixels = np.empty((height, width, 2), np.float32)
    pixels[:, :, 0] = canvas.yuv[0] + 16.5
    # A clipped highlight is white.
    colour = np.clip((219 + 30 - canvas.yuv[0, :, ::2]) / 30, 0, 1)
    pixels[:, 0::2, 1] = canvas.yuv[1, :, ::2] * colour + 128.5
    pixels[:, 1::2, 1] = canvas.yuv[2, :, ::2] * colour + 128.5
    if canvas.noise:
        bank = _noise_bank(pixels.size)
        start = 2 * rng.integers(pixels.size // 2)
        pixels += canvas.noise * bank[start : start + pixels.size].reshape(pixels.shape)
    return np.clip(pixels, 16, 235, out=pixels).astype(np.uint8)


def unpack(frame):
    """The canvas planes of a YUYV frame."""
    yuv = np.empty((3, *frame.shape[:2]), np.float32)
    yuv[0] = frame[:, :, 0] - np.float32(16)
    for plane in (1, 2):
        yuv[plane, :, 0::2] = yuv[plane, :, 1::2] = frame[:, plane - 1 :: 2, 1] - np.float32(128)
    return yuv


@lru_cache(4)
def _noise_bank(size):
    """Noise for luma and chroma in turn. Cameras smooth chroma, so it has half the sigma."""
    bank = np.random.default_rng(0).standard_normal(2 * size, np.float32)
    bank[1::2] *= 0.5
    return bank
