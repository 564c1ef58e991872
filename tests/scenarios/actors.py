"""People and cars: the things that should make events."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tests.scenarios.backdrops import texture
from tests.scenarios.stage import Canvas

WALKING_SPEED = 0.8  # body heights a second: 1.4 m/s
_PERSON_AREA = 0.19  # of the square of the height
# Luma above black, then chroma. One garment is dark and the other light, so neither the dark
# nor the light parts of a backdrop hide the whole figure.
_DARK = [(28, 8, -3), (45, -6, 34), (38, 24, -8), (22, 0, 0)]
_LIGHT = [(178, 0, 0), (150, -36, 16), (140, 20, -14), (165, -10, 8)]
_SKIN = (135, -14, 20)


@dataclass
class Actor:
    draw: object  # an effect
    enters_s: float
    done_s: float  # when it has left or stopped for good


def walker(take, rng, enters_s, *, tall=None, speed=WALKING_SPEED, pause_s=0.0):
    """Crosses the picture, and stands for `pause_s` halfway. `tall` is of the picture's height."""
    tall_px = (tall or rng.uniform(0.3, 0.45)) * take.height
    feet_y = rng.uniform(0.7, 0.95) * take.height
    margin = 0.15 * tall_px
    crossing_s = (take.width + 2 * margin) / (speed * tall_px)
    leftwards = rng.random() < 0.5
    person = _person(rng)

    def draw(canvas, time_s):
        walked_s = time_s - enters_s
        walked_s -= min(pause_s, max(0.0, walked_s - crossing_s / 2))
        if 0 <= walked_s <= crossing_s:
            x = walked_s * speed * tall_px - margin
            person(canvas, take.width - x if leftwards else x, feet_y, tall_px, walked_s * speed)

    return Actor(draw, enters_s, enters_s + crossing_s + pause_s)


def smeared_walker(take, rng, enters_s):
    """Pale under an infrared lamp, and blurred by a long exposure."""
    sharp, smear_px = walker(take, rng, enters_s), round(0.03 * take.width)

    def draw(canvas, time_s):
        alone = Canvas(np.full_like(canvas.yuv, -1000), 0.0)
        sharp.draw(alone, time_s)
        cover = cv2.blur(np.float32(alone.yuv[0] > -500), (smear_px, 3))
        canvas.yuv[0] *= 0.3
        canvas.yuv[0] += cover * (130 - canvas.yuv[0])
        canvas.yuv[1:], canvas.noise = 0, 3.0

    return Actor(draw, enters_s, sharp.done_s)


def distant_walker(take, rng, enters_s, area):
    tall_px = math.sqrt(area * take.width * take.height / _PERSON_AREA)
    return walker(take, rng, enters_s, tall=tall_px / take.height)


def approacher(take, rng, enters_s):
    """Steps into view 12 m away and walks straight at a camera at chest height, until 2 m."""
    person, x, walk_s = _person(rng), rng.uniform(0.4, 0.6) * take.width, 10 / 1.4

    def draw(canvas, time_s):
        walked_s = min(time_s - enters_s, walk_s)
        if walked_s >= 0:
            tall_px = 2.2 * take.height / (12 - 1.4 * walked_s)
            person(canvas, x, 0.55 * take.height + 0.6 * tall_px, tall_px, 0.0)

    return Actor(draw, enters_s, enters_s + walk_s)


def close_person(take, rng, enters_s):
    """Leans in from one side until a coat covers 80% of the picture, sways, and withdraws."""
    width, height = take.width, take.height
    coat = _cloth(rng, (_DARK + _LIGHT)[rng.integers(8)], width, height, width / 25)
    side = slice(None, None, rng.choice([-1, 1]))
    x, y = take.grid()
    outline = x + 0.24 * (y - 0.55) ** 2 - 0.02

    def draw(canvas, time_s):
        since_s = time_s - enters_s
        if 0 <= since_s <= 5:
            reach = 0.8 * min(1, since_s / 0.7, (5 - since_s) / 0.7) + 0.02 * math.sin(4 * since_s)
            cover = np.clip((reach - outline) * width / 3, 0, 1)
            moved = np.roll(coat, round(reach * width), axis=2)
            canvas.yuv[:, :, side] += cover * (moved - canvas.yuv[:, :, side])

    return Actor(draw, enters_s, enters_s + 5)


def car(take, rng, moves_s, *, parks):
    """Drives in from the left and brakes to a stop, or starts from there and drives off."""
    long_px, drive_s = 0.3 * take.width, 3.0
    spot_x, ground_y = rng.uniform(0.35, 0.6) * take.width, rng.uniform(0.7, 0.9) * take.height
    paint = (_DARK + _LIGHT)[rng.integers(8)]
    strokes = [
        ((-0.36, -0.17), (0.36, -0.17), 0.2, paint),
        ((-0.14, -0.3), (0.12, -0.3), 0.2, paint),
        ((-0.14, -0.31), (0.13, -0.31), 0.09, (50, 6, -4)),
        ((-0.28, -0.08), (-0.28, -0.08), 0.16, (14, 0, 0)),
        ((0.28, -0.08), (0.28, -0.08), 0.16, (14, 0, 0)),
    ]
    grain = texture(rng, 48, 48, 8)

    def draw(canvas, time_s):
        done = min(1.0, max(0.0, (time_s - moves_s) / drive_s))
        away = (1 - done) ** 2 if parks else done**2
        x = spot_x - away * (spot_x + 0.5 * long_px)
        _draw_strokes(canvas, strokes, x, ground_y, long_px, 3 * grain)

    return Actor(draw, moves_s, moves_s + drive_s)


def _cloth(rng, colour, width, height, grain_px):
    cloth = np.empty((3, height, width), np.float32)
    cloth[:] = np.reshape(colour, (3, 1, 1))
    cloth[0] += 8 * texture(rng, width, height, grain_px)
    return cloth


def _person(rng):
    top, legs = rng.permutation([_DARK[rng.integers(4)], _LIGHT[rng.integers(4)]]).tolist()
    folds = 6 * texture(rng, 48, 48, 3)

    def draw(canvas, x, feet_y, tall_px, heights_walked):
        swing = 0.13 * math.sin(7 * heights_walked)
        strokes = [
            ((-0.04, -0.48), (swing - 0.03, -0.05), 0.09, legs),
            ((0.04, -0.48), (0.03 - swing, -0.05), 0.09, legs),
            ((0, -0.74), (0, -0.53), 0.23, top),
            ((0, -0.78), (-swing, -0.48), 0.07, top),
            ((0, -0.94), (0, -0.91), 0.12, _SKIN),
        ]
        _draw_strokes(canvas, strokes, x, feet_y, tall_px, folds)

    return draw


def _draw_strokes(canvas, strokes, x, ground_y, scale_px, grain):
    """Round-ended strokes with soft edges, within a square that stands on (x, ground_y)."""
    _, height, width = canvas.yuv.shape
    side = math.ceil(scale_px) + 2
    left, top = math.floor(x - scale_px / 2), math.floor(ground_y - scale_px)
    columns = np.arange(max(0, left), min(width, left + side))
    rows = np.arange(max(0, top), min(height, top + side))
    if not (columns.size and rows.size):
        return
    patch = canvas.yuv[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    u = ((columns - x) / scale_px).astype(np.float32)[None]
    v = ((rows - ground_y) / scale_px).astype(np.float32)[:, None]
    map_x, map_y = np.broadcast_arrays((u + 0.5) * grain.shape[1], (v + 1) * grain.shape[0])
    shading = cv2.remap(grain, map_x.copy(), map_y.copy(), cv2.INTER_LINEAR)
    for (u0, v0), (u1, v1), thickness, colour in strokes:
        du, dv = u1 - u0, v1 - v0
        along = np.clip(((u - u0) * du + (v - v0) * dv) / (du * du + dv * dv + 1e-9), 0, 1)
        distance = np.hypot(u - u0 - along * du, v - v0 - along * dv)
        cover = np.clip((thickness / 2 - distance) * scale_px + 0.5, 0, 1)
        patch += cover * (np.reshape(colour, (3, 1, 1)).astype(np.float32) - patch)
        patch[0] += cover * shading
