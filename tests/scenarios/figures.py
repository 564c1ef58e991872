"""What visitors look like: drawn, or cut out of real footage by its labels.

A figure is a function of (take, x, ground_y, size_px, pose) that gives a Layer, or None if it is
out of the picture. `pose` is the number of its own heights walked, or the seconds spent at work.
"""

import math
from dataclasses import dataclass
from functools import cache
from itertools import islice

import cv2
import numpy as np

from tests.scenarios.backdrops import texture
from tests.scenarios.stage import unpack
from tests.support.labelled import read_frames, read_truth

# Luma above black, then chroma. One garment is dark and the other light, so neither the dark
# nor the light parts of a backdrop hide the whole figure.
DARK = [(28, 8, -3), (45, -6, 34), (38, 24, -8), (22, 0, 0)]
LIGHT = [(178, 0, 0), (150, -36, 16), (140, 20, -14), (165, -10, 8)]
_SKIN = (135, -14, 20)
# The scene, its frames, and how many of them make one unit of `pose`.
CUT_OUTS = {
    "strolling": ("sbi-CaVignal", 165, 225, 30),
    "striding": ("sbi-HallAndMonitor", 28, 75, 30),
    "reading": ("cdnet-office", 900, 1500, 25),
}


@dataclass
class Layer:
    left: int
    top: int
    yuv: np.ndarray  # already multiplied by the cover
    cover: np.ndarray

    def behind(self, canvas):
        rows, columns = self.cover.shape
        return canvas.yuv[:, self.top : self.top + rows, self.left : self.left + columns]

    def cut(self, left=-math.inf, right=math.inf, bottom=math.inf):
        """Hides what is behind a door post or a fence."""
        y, x = np.indices(self.cover.shape, sparse=True)
        shown = (x + self.left >= left) & (x + self.left < right) & (y + self.top < bottom)
        return Layer(self.left, self.top, self.yuv * shown, self.cover * shown)

    def faded(self, canvas, levels):
        """In the colour of what is behind it, and `levels` lighter, with a trace of its pattern."""
        yuv, area = self.behind(canvas), self.cover.sum() + 1e-6
        tone = (yuv * self.cover).sum((1, 2), keepdims=True) / area
        tone[0] += levels
        pattern = self.yuv - self.cover * self.yuv.sum((1, 2), keepdims=True) / area
        return Layer(self.left, self.top, tone * self.cover + 0.06 * pattern, self.cover)

    def paint(self, canvas):
        patch = self.behind(canvas)
        patch *= 1 - self.cover
        patch += self.yuv
        x, y, width, height = cv2.boundingRect(np.uint8(self.cover > 0.5))
        if width:
            canvas.visitors.append((self.left + x, self.top + y, width, height))


def person(rng, is_working=False):
    top, legs = rng.permutation([DARK[rng.integers(4)], LIGHT[rng.integers(4)]]).tolist()
    folds = 6 * texture(rng, 48, 48, 3)

    def draw(take, x, feet_y, tall_px, pose):
        swing = 0.0 if is_working else 0.13 * math.sin(7 * pose)
        lift = 0.9 + 0.6 * math.sin(3.1 * pose)
        hand = (0.3 * math.sin(lift), 0.3 * math.cos(lift) - 0.78)
        strokes = [
            ((-0.04, -0.48), (swing - 0.03, -0.05), 0.09, legs),
            ((0.04, -0.48), (0.03 - swing, -0.05), 0.09, legs),
            ((0, -0.74), (0, -0.53), 0.23, top),
            ((0, -0.78), hand if is_working else (-swing, -0.48), 0.07, top),
            ((0, -0.94), (0, -0.91), 0.12, _SKIN),
        ]
        return _stroked(take, strokes, x, feet_y, tall_px, folds)

    return draw


def animal(rng):
    fur, grain = (DARK + LIGHT)[rng.integers(8)], 6 * texture(rng, 48, 48, 3)

    def draw(take, x, ground_y, long_px, pose):
        swing, nod = 0.07 * math.sin(9 * pose), 0.05 * math.sin(5 * pose)
        strokes = [
            ((-0.22, -0.35), (0.2, -0.35), 0.22, fur),
            ((-0.24, -0.3), (swing - 0.24, -0.03), 0.06, fur),
            ((0.2, -0.3), (0.2 - swing, -0.03), 0.06, fur),
            ((0.28, -0.42), (0.41, nod - 0.42), 0.12, fur),
        ]
        return _stroked(take, strokes, x, ground_y, long_px, grain)

    return draw


def vehicle(rng):
    paint = (DARK + LIGHT)[rng.integers(8)]
    strokes = [
        ((-0.36, -0.17), (0.36, -0.17), 0.2, paint),
        ((-0.14, -0.3), (0.12, -0.3), 0.2, paint),
        ((-0.14, -0.31), (0.13, -0.31), 0.09, (50, 6, -4)),
        ((-0.28, -0.08), (-0.28, -0.08), 0.16, (14, 0, 0)),
        ((0.28, -0.08), (0.28, -0.08), 0.16, (14, 0, 0)),
    ]
    grain = 3 * texture(rng, 48, 48, 8)
    return lambda take, x, y, long_px, _: _stroked(take, strokes, x, y, long_px, grain)


def cut_out(name):
    poses, per_pose = _poses(name), CUT_OUTS[name][3]

    def draw(take, x, feet_y, tall_px, pose):
        last = len(poses) - 1
        planes = poses[abs((round(pose * per_pose) + last) % (2 * last) - last)]
        window = _window(take, x, feet_y, tall_px)
        if window is None:
            return None
        columns, rows = window
        side = max(4, round(tall_px))
        small = cv2.resize(planes, (side, side), interpolation=cv2.INTER_AREA)
        shift = np.float32([[1, 0, x - side / 2 - columns[0]], [0, 1, feet_y - side - rows[0]]])
        placed = cv2.warpAffine(small, shift, (columns.size, rows.size)).transpose(2, 0, 1)
        return Layer(columns[0], rows[0], placed[:3], placed[3])

    return draw


@cache
def _poses(name):
    """Square pictures of Y, Cb, Cr and cover, with the largest labelled figure in the middle."""
    scene, first, last, _ = CUT_OUTS[name]
    poses = []
    for frame, truth in islice(
        zip(read_frames(scene), read_truth(scene), strict=True), first, last
    ):
        _, labels, boxes, centres = cv2.connectedComponentsWithStats(np.uint8(truth == 255))
        figure = 1 + boxes[1:, cv2.CC_STAT_AREA].argmax()
        cover = np.float32(labels == figure)
        _, top, _, tall, _ = boxes[figure].tolist()
        shift = np.float32([[1, 0, tall / 2 - centres[figure][0]], [0, 1, -top]])
        planes = np.dstack([*(unpack(frame) * cover), cover])
        poses.append(cv2.warpAffine(planes, shift, (tall, tall)))
    return poses


def _window(take, x, ground_y, side_px):
    """The pixels of the picture within a square that stands on (x, ground_y)."""
    side = math.ceil(side_px) + 2
    left, top = math.floor(x - side_px / 2), math.floor(ground_y - side_px)
    columns = np.arange(max(0, left), min(take.width, left + side))
    rows = np.arange(max(0, top), min(take.height, top + side))
    return (columns, rows) if columns.size and rows.size else None


def _stroked(take, strokes, x, ground_y, scale_px, grain):
    """Round-ended strokes with soft edges."""
    window = _window(take, x, ground_y, scale_px)
    if window is None:
        return None
    columns, rows = window
    u = ((columns - x) / scale_px).astype(np.float32)[None]
    v = ((rows - ground_y) / scale_px).astype(np.float32)[:, None]
    map_x, map_y = np.broadcast_arrays((u + 0.5) * grain.shape[1], (v + 1) * grain.shape[0])
    shading = cv2.remap(grain, map_x.copy(), map_y.copy(), cv2.INTER_LINEAR)
    planes = np.zeros((4, rows.size, columns.size), np.float32)
    for (u0, v0), (u1, v1), thickness, colour in strokes:
        du, dv = u1 - u0, v1 - v0
        along = np.clip(((u - u0) * du + (v - v0) * dv) / (du * du + dv * dv + 1e-9), 0, 1)
        distance = np.hypot(u - u0 - along * du, v - v0 - along * dv)
        cover = np.clip((thickness / 2 - distance) * scale_px + 0.5, 0, 1)
        planes += cover * (np.float32([*colour, 1]).reshape(4, 1, 1) - planes)
        planes[0] += cover * shading
    return Layer(columns[0], rows[0], planes[:3], planes[3])
