"""Visits that are not a steady walk. Each returns an Actor."""

import math

import numpy as np

from tests.scenarios import figures
from tests.scenarios.actors import Actor, acting, walker, walking_figure
from tests.scenarios.stage import ramp, smoothstep


def dash(take, rng, enters_s):
    """A runner as tall as the picture crosses it in 0.6 s."""
    figure, x_at = walking_figure(take, rng), _across(take, rng, 0.15 * take.height)

    def layer(_, since_s):
        return figure(take, x_at(since_s / 0.6), take.height, take.height, 3 * since_s)

    return acting(layer, enters_s, 0.6)


def corner(take, rng, enters_s):
    """A runner comes in at one side, and is gone by the bottom edge 0.7 s later."""
    figure, tall_px = walking_figure(take, rng), 0.7 * take.height
    is_left = rng.random() < 0.5

    def layer(_, since_s):
        done = since_s / 0.7
        x = done * 0.4 * take.width - 0.1 * tall_px
        feet_y = take.height + done * tall_px
        return figure(take, x if is_left else take.width - x, feet_y, tall_px, 3 * since_s)

    return acting(layer, enters_s, 0.7)


def fast_car(take, rng, enters_s, crossing_s=None, ground=None):
    """A quarter of the picture wide. It crosses in 0.5 s, or in 0.8 s if the camera is slow."""
    crossing_s = crossing_s or (0.5 if take.fps >= 10 else 0.8)
    figure, x_at = figures.vehicle(rng), _across(take, rng, take.width / 8, ground)
    ground_y = (ground or rng.uniform(0.65, 0.95)) * take.height

    def layer(_, since_s):
        return figure(take, x_at(since_s / crossing_s), ground_y, take.width / 4, 0)

    return acting(layer, enters_s, crossing_s)


FAR_LANE, NEAR_LANE = 0.66, 0.9


def traffic(take, rng, enters_s, lasts_s=25):
    """A vehicle every second or two, in the two lanes by turns."""
    cars, next_s = [], enters_s
    while next_s < enters_s + lasts_s:
        lane = (NEAR_LANE, FAR_LANE)[len(cars) % 2]
        cars.append(fast_car(take, rng, next_s, rng.uniform(0.8, 1.8), lane))
        next_s += rng.uniform(1, 2)

    def draw(canvas, time_s):
        for car in cars:
            car.draw(canvas, time_s)

    return Actor(draw, enters_s, max(car.done_s for car in cars))


def work(take, rng, enters_s, *, paces, lasts_s=15):
    """Steps out of a doorway in mid-picture, and moves only their arms, or paces half a metre.

    Half of them come straight towards the camera, and so appear on the spot.
    """
    tall_px, feet_y = rng.uniform(0.25, 0.55) * take.height, rng.uniform(0.7, 0.9) * take.height
    spot_x, is_sideways = rng.uniform(0.3, 0.7) * take.width, rng.random() < 0.5
    period_s = rng.uniform(2.5, 5)
    if paces:
        figure = walking_figure(take, rng)
    else:
        figure = figures.cut_out("reading") if take.is_real else figures.person(rng, True)

    def layer(_, since_s):
        inside = 1 - ramp(min(since_s, lasts_s - since_s), 0, 0.7)
        pace = 0.14 * paces * (1 - math.cos(2 * math.pi * since_s / period_s)) * (1 - inside)
        x = spot_x + tall_px * (pace - 0.4 * inside * is_sideways)
        shown = figure(take, x, feet_y, tall_px, pace if paces else since_s)
        return shown.cut(left=spot_x - 0.2 * tall_px)

    return acting(layer, enters_s, lasts_s)


def peek(take, rng, enters_s, *, over_fence):
    """A head and a shoulder come in at the edge, or over a fence, and go back."""
    figure, lasts_s = walking_figure(take, rng), rng.uniform(2, 3.5)
    tall_px = rng.uniform(*((0.45, 0.8) if over_fence else (0.8, 1.3))) * take.height
    x, y = rng.uniform(0.2, 0.8) * take.width, rng.uniform(0.45, 0.7) * take.height
    is_left = rng.random() < 0.5

    def layer(_, since_s):
        out = float(smoothstep(min(since_s, lasts_s - since_s) / 0.8))
        if over_fence:
            return figure(take, x, y + tall_px * (1 - 0.27 * out), tall_px, 0).cut(bottom=y)
        inwards = tall_px * (0.17 * out - 0.14)
        feet_y = take.height + 0.62 * tall_px
        return figure(take, inwards if is_left else take.width - inwards, feet_y, tall_px, 0)

    return acting(layer, enters_s, lasts_s)


def far_off(take, rng, enters_s, *, head_on):
    """35 pixels tall, and pale on a pale road. It crosses, or walks straight at the camera."""
    figure, levels = walking_figure(take, rng), rng.uniform(22, 35)
    x, y = rng.uniform(0.3, 0.7) * take.width, rng.uniform(0.8, 0.86) * take.height
    speed_px = 28 * rng.choice([-1, 1]) * (not head_on)

    def layer(canvas, since_s):
        tall_px = 35 * (30 / (30 - 1.4 * since_s) if head_on else 1)
        feet_y = y + 0.7 * (tall_px - 35)
        shown = figure(take, x + speed_px * (since_s - 4), feet_y, tall_px, 0.8 * since_s)
        return shown and shown.faded(canvas, levels)

    return acting(layer, enters_s, 8)


def faint(take, rng, enters_s):
    """In denoised infrared, 10 to 25 levels from its background: walks slowly, stands, leaves."""
    figure, levels = walking_figure(take, rng), rng.uniform(10, 25) * rng.choice([-1, 1, 1])
    tall_px, feet_y = rng.uniform(0.15, 0.35) * take.height, rng.uniform(0.8, 0.9) * take.height
    x = rng.uniform(0.15, 0.5) * take.width

    def layer(canvas, since_s):
        walked = 0.25 * (min(since_s, 5) + max(since_s - 11, 0))
        shown = figure(take, x + walked * tall_px, feet_y, tall_px, walked)
        return shown and shown.faded(canvas, levels)

    visit = acting(layer, enters_s, 16)

    def draw(canvas, time_s):
        canvas.yuv[0] = 20 + 0.45 * canvas.yuv[0]
        canvas.yuv[1:], canvas.noise = 0, 0.7
        visit.draw(canvas, time_s)

    return Actor(draw, enters_s, visit.done_s)


def stay(take, rng, enters_s, *, is_animal):
    """Walks in, barely moves for a minute, and walks out."""
    size_px = rng.uniform(0.25, 0.45) * take.height
    feet_y, spot_x = rng.uniform(0.7, 0.9) * take.height, rng.uniform(0.25, 0.4) * take.width
    walk_s = (spot_x + 0.4 * size_px) / size_px
    figure = figures.animal(rng) if is_animal else figures.person(rng)
    if take.is_real and not is_animal:
        figure = figures.cut_out("reading")
    shifts_s = np.cumsum(rng.uniform(6, 16, 10))

    def layer(_, since_s):
        away = max(walk_s - since_s, since_s - walk_s - 60, 0)
        shifts = sum(ramp(since_s, each, 1) * (-1) ** n for n, each in enumerate(shifts_s))
        x = spot_x + size_px * (0.02 * shifts - away)
        pose = since_s if take.is_real and not is_animal else away + 0.05 * shifts
        return figure(take, x, feet_y, size_px, pose)

    return acting(layer, enters_s, 60 + 2 * walk_s)


def short_walk(take, rng, enters_s):
    """Across the picture in 3.5 s."""
    tall = rng.uniform(0.35, 0.7)
    speed = (take.width / (tall * take.height) + 0.3) / 3.5
    return walker(take, rng, enters_s, tall=tall, speed=speed)


def _across(take, rng, margin_px, lane=None):
    """The place of something that has done this share of a crossing."""
    is_leftwards = lane == FAR_LANE if lane else rng.random() < 0.5
    span_px = take.width + 2 * margin_px
    return lambda done: (1 - done if is_leftwards else done) * span_px - margin_px
