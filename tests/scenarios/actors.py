"""People and cars: the things that should make events."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tests.scenarios import figures
from tests.scenarios.backdrops import texture
from tests.scenarios.stage import Canvas

WALKING_SPEED = 0.8  # body heights a second: 1.4 m/s
_PERSON_AREA = 0.19  # of the square of the height


@dataclass
class Actor:
    draw: object  # an effect
    enters_s: float
    done_s: float  # when it has left or stopped for good


def acting(layer, enters_s, lasts_s):
    """`layer` takes the canvas and the seconds since the entry."""

    def draw(canvas, time_s):
        if 0 <= time_s - enters_s <= lasts_s and (shown := layer(canvas, time_s - enters_s)):
            shown.paint(canvas)

    return Actor(draw, enters_s, enters_s + lasts_s)


def walking_figure(take, rng):
    if take.is_real:
        return figures.cut_out(("strolling", "striding")[rng.integers(2)])
    return figures.person(rng)


def walker(take, rng, enters_s, *, tall=None, speed=WALKING_SPEED, pause_s=0.0):
    """Crosses the picture, and stands for `pause_s` halfway. `tall` is of the picture's height."""
    tall_px = (tall or rng.uniform(0.3, 0.45)) * take.height
    feet_y = rng.uniform(0.7, 0.95) * take.height
    margin = 0.15 * tall_px
    crossing_s = (take.width + 2 * margin) / (speed * tall_px)
    leftwards = rng.random() < 0.5
    figure = walking_figure(take, rng)

    def layer(_, since_s):
        walked = speed * (since_s - min(pause_s, max(0.0, since_s - crossing_s / 2)))
        x = walked * tall_px - margin
        return figure(take, take.width - x if leftwards else x, feet_y, tall_px, walked)

    return acting(layer, enters_s, crossing_s + pause_s)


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
        canvas.visitors += alone.visitors

    return Actor(draw, enters_s, sharp.done_s)


def camouflaged_walker(take, rng, enters_s):
    """Dressed in the colours of the ground that it walks on."""
    sharp = walker(take, rng, enters_s)
    pattern = 22 * texture(rng, take.width, take.height, take.width / 60)

    def draw(canvas, time_s):
        alone = Canvas(np.full_like(canvas.yuv, -1000), 0.0)
        sharp.draw(alone, time_s)
        for x, y, width, height in alone.visitors:
            box = np.s_[y : y + height, x : x + width]
            cover, behind = alone.yuv[0][box] > -500, canvas.yuv[0][box]
            behind[cover] = (behind.mean() + pattern[:height, :width])[cover]
        canvas.visitors += alone.visitors

    return Actor(draw, enters_s, sharp.done_s)


def walker_before_hedge(take, rng, enters_s):
    """In infrared, before a hedge that has every tone of their clothes close by."""
    sharp = walker(take, rng, enters_s)
    hedge = 95 + 40 * np.tanh(texture(rng, take.width, take.height, take.width / 90))
    tone = rng.uniform(85, 105)

    def draw(canvas, time_s):
        alone = Canvas(np.full_like(canvas.yuv, -1000), 0.0)
        sharp.draw(alone, time_s)
        figure = tone + 0.4 * (np.maximum(alone.yuv[0], 0) - 100)
        canvas.yuv[0], canvas.yuv[1:] = np.where(alone.yuv[0] > -20, figure, hedge), 0
        canvas.noise = 2.0
        canvas.visitors += alone.visitors

    return Actor(draw, enters_s, sharp.done_s)


def distant_walker(take, rng, enters_s, area):
    tall_px = math.sqrt(area * take.width * take.height / _PERSON_AREA)
    return walker(take, rng, enters_s, tall=tall_px / take.height)


def approacher(take, rng, enters_s):
    """Steps into view 12 m away and walks straight at a camera at chest height, until 2 m."""
    figure, x, walk_s = walking_figure(take, rng), rng.uniform(0.4, 0.6) * take.width, 10 / 1.4

    def draw(canvas, time_s):
        walked_s = min(time_s - enters_s, walk_s)
        if walked_s >= 0:
            tall_px = 2.2 * take.height / (12 - 1.4 * walked_s)
            figure(take, x, 0.55 * take.height + 0.6 * tall_px, tall_px, 0.0).paint(canvas)

    return Actor(draw, enters_s, enters_s + walk_s)


def close_person(take, rng, enters_s):
    """Leans in from one side until a coat covers 80% of the picture, sways, and withdraws."""
    width, height = take.width, take.height
    coat = _cloth(rng, (figures.DARK + figures.LIGHT)[rng.integers(8)], width, height, width / 25)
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
            canvas.visitors.append((0, 0, width, height))

    return Actor(draw, enters_s, enters_s + 5)


def car(take, rng, moves_s, *, parks):
    """Drives in from the left and brakes to a stop, or starts from there and drives off."""
    long_px, drive_s = 0.3 * take.width, 3.0
    spot_x, ground_y = rng.uniform(0.35, 0.6) * take.width, rng.uniform(0.7, 0.9) * take.height
    figure = figures.vehicle(rng)

    def draw(canvas, time_s):
        done = min(1.0, max(0.0, (time_s - moves_s) / drive_s))
        away = (1 - done) ** 2 if parks else done**2
        x = spot_x - away * (spot_x + 0.5 * long_px)
        if shown := figure(take, x, ground_y, long_px, 0):
            shown.paint(canvas)

    return Actor(draw, moves_s, moves_s + drive_s)


def _cloth(rng, colour, width, height, grain_px):
    cloth = np.empty((3, height, width), np.float32)
    cloth[:] = np.reshape(colour, (3, 1, 1))
    cloth[0] += 8 * texture(rng, width, height, grain_px)
    return cloth
