"""Things that move but are not worth an event. Each returns a Script."""

import math

import cv2
import numpy as np

from tests.scenarios.backdrops import texture
from tests.scenarios.light import ONSET_S
from tests.scenarios.stage import Script, ramp, smoothstep


def rain(take, rng, *, snow=False):
    """200 one-frame streaks a frame, from a clear sky. Snow's are short, thick and brighter."""
    scale = take.width / 320
    slant = rng.uniform(-0.3, 0.3)
    lengths, thicknesses, opacity = ((2, 8), (2, 3), 0.9) if snow else ((6, 24), (1, 2), 0.6)

    def fall(canvas, time_s):
        if time_s < ONSET_S:
            return
        cover = np.zeros((take.height, take.width), np.uint8)
        for x, y, length, thick, bright in rng.random((round(200 * take.strength), 5)).tolist():
            length = scale * (lengths[0] + length * (lengths[1] - lengths[0]))
            start = round(x * take.width), round(y * take.height)
            end = round(start[0] + slant * length), round(start[1] + length)
            thickness = max(1, round(scale * thicknesses[thick > 0.75]))
            cv2.line(cover, start, end, round(128 + 127 * bright), thickness)
        _whiten(canvas, cover * np.float32(opacity / 255))

    return Script(after=[fall], walker_enters_s=ONSET_S + rng.uniform(1, 5))


def flakes(take, rng):
    """Snow that falls slowly enough to be followed from frame to frame."""
    count, wind = round(50 * take.strength), rng.uniform(-0.1, 0.1)
    starts, nearness = rng.random((count, 2)), rng.random(count) ** 2
    velocities = np.outer(1 + 2 * nearness, (wind, rng.uniform(0.1, 0.3)))

    def fall(canvas, time_s):
        cover = np.zeros((take.height, take.width), np.uint8)
        places = (starts + time_s * velocities) % 1 * (take.width, take.height)
        for (x, y), near in zip(places.tolist(), nearness.tolist(), strict=True):
            cv2.circle(
                cover, (round(x), round(y)), round(take.width * (1 + 3 * near) / 320), 200, -1
            )
        _whiten(canvas, cv2.blur(cover, (3, 3)) * np.float32(ramp(time_s, ONSET_S, 2) / 255))

    return Script(after=[fall], walker_enters_s=ONSET_S + 4)


def insects(take, rng, *, is_lit=True):
    """Every 2 s or so, a blur curves across in 0.2 to 0.48 s: large and bright, or dark by day."""
    flights = [
        (ONSET_S + 2 * n + rng.random(), rng.uniform(0.2, 0.48), rng.random((3, 2)))
        for n in range(6)
    ]
    thickness = max(2, round((0.04 if is_lit else 0.02) * take.strength * take.width))

    def fly(canvas, time_s):
        for start_s, length_s, (start, bend, end) in flights:
            if 0 <= time_s - start_s < length_s:
                along = (time_s - start_s + np.linspace(0, 1 / 30, 4)[:, None]) / length_s
                path = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
                cover = np.zeros((take.height, take.width), np.float32)
                points = (path * (take.width, take.height)).astype(np.int32)
                cv2.polylines(cover, [points], False, 0.9, thickness)
                _whiten(canvas, cv2.blur(cover, (3, 3)), 215 if is_lit else 25)

    return Script(after=[fly], walker_enters_s=ONSET_S + 2, lasts_s=ONSET_S + 14)


def foliage(take, rng):
    """A leafy crown sways by up to 2% of the picture's width, in gusts."""
    width, height = take.width, take.height
    x, y = take.grid()
    crown = 1 - np.hypot((x - rng.uniform(0.25, 0.75)) / 0.3, (y - 0.25) / 0.4)
    leaves = smoothstep(2 * texture(rng, width, height, width / 45) + 6 * np.minimum(crown, 0.15))
    leaves = leaves * (crown > -0.1)
    shade = 55 + 18 * texture(rng, width, height, width / 70)
    lag = 1.2 * texture(rng, width, height, width / 5)
    columns, rows = np.broadcast_arrays(x * width - 0.5, y * height - 0.5)
    sway_hz, gust_phase = rng.uniform(0.4, 0.9), rng.uniform(0, 6)

    def sway(canvas, time_s):
        gust = 0.65 + 0.35 * math.sin(0.5 * time_s + gust_phase)
        bend = 0.02 * width * take.strength * gust * np.sin(lag + 2 * math.pi * sway_hz * time_s)
        maps = columns + bend, rows + 0.3 * bend
        cover = cv2.remap(leaves, *maps, cv2.INTER_LINEAR)
        canvas.yuv[0] += cover * (cv2.remap(shade, *maps, cv2.INTER_LINEAR) - canvas.yuv[0])
        canvas.yuv[1:] += cover * (-14 - canvas.yuv[1:])

    return Script(scenery=[sway], walker_enters_s=ONSET_S + 4, lasts_s=25)


def water(take, rng):
    """Ripples run across the lower half of the picture, and glint."""
    top = take.height // 2
    x, y = take.grid()
    waves = [
        (
            rng.uniform(-40, 40) * x
            + rng.uniform(90, 220) * y[top:]
            + 2 * texture(rng, take.width, take.height - top, take.width / 12),
            rng.uniform(3, 8),
        )
        for _ in range(3)
    ]

    def ripple(canvas, time_s):
        swell = sum(np.sin(phase - rate * time_s) for phase, rate in waves)
        canvas.yuv[0, top:] = 105 + take.strength * (12 * swell + 60 * np.maximum(swell - 2, 0))
        canvas.yuv[1, top:], canvas.yuv[2, top:] = 14, -10
        canvas.noise = 2.0

    return Script(scenery=[ripple], walker_enters_s=ONSET_S + 4, lasts_s=25)


def gust(take, rng):
    """A bush, or a bunch of balloons, that has hung still swings by 1 to 3% of the width."""
    width, height = take.width, take.height
    x, y = take.grid()
    radius, centre = rng.uniform(0.06, 0.2), rng.uniform((0.1, 0.15), (0.9, 0.6))
    inside = 1 - np.hypot(x - centre[0], (y - centre[1]) / 1.5) / radius
    grain_px = width / rng.uniform(25, 70)
    bunch = np.stack([texture(rng, width, height, grain_px) for _ in range(4)], -1)
    bunch = bunch * np.float32([35, 8, 8, 0.5]) + np.float32([rng.uniform(60, 140), -10, 0, 0])
    bunch[..., 3] = smoothstep(bunch[..., 3] + 4 * inside)
    reach_px, swing_hz = rng.uniform(0.01, 0.03) * width * take.strength, rng.uniform(0.25, 0.9)

    def swing(canvas, time_s):
        wind = ramp(time_s, ONSET_S, 1) * (1 - ramp(time_s, ONSET_S + 6, 3))
        dx = reach_px * wind * math.sin(2 * math.pi * swing_hz * time_s)
        moved = cv2.warpAffine(bunch, np.float32([[1, 0, dx], [0, 1, 0.2 * dx]]), (width, height))
        planes = moved.transpose(2, 0, 1)
        canvas.yuv += planes[3] * (planes[:3] - canvas.yuv)

    return Script(scenery=[swing], walker_enters_s=ONSET_S + 2, lasts_s=ONSET_S + 11)


def flap(take, rng):
    """Now and then a twig, or the corner of a cloth, waves into view for about a second."""
    root, colour = rng.uniform(0.1, 0.9, 2) * (take.width, take.height), rng.uniform(20, 170)
    length_px, thickness = (
        rng.uniform(0.03, 0.08) * take.width,
        round(rng.uniform(0.01, 0.03) * take.width),
    )
    flaps = [(ONSET_S + 4 * n + 2 * rng.random(), rng.uniform(0.4, 1.3)) for n in range(3)]
    heading = rng.uniform(0, 2 * math.pi)

    def wave(canvas, time_s):
        for start_s, length_s in flaps:
            if 0 <= time_s - start_s < length_s:
                angle = heading + 0.5 * math.sin(9 * time_s)
                out_px = length_px * math.sin(math.pi * (time_s - start_s) / length_s) ** 0.5
                ends = np.int32(
                    [root, root + out_px * np.array([math.cos(angle), math.sin(angle)])]
                )
                cover = np.zeros((take.height, take.width), np.float32)
                cv2.polylines(cover, [ends], False, 1.0, thickness)
                _whiten(canvas, cv2.blur(cover, (2, 2)), colour)

    return Script(scenery=[wave], walker_enters_s=ONSET_S + 4)


def blinker(take, rng):
    """A small lamp starts to blink."""
    x, y = take.grid()
    centre, radius = rng.uniform(0.1, 0.9, 2), rng.uniform(0.015, 0.04)
    away = np.hypot(x - centre[0], (y - centre[1]) * take.height / take.width)
    glow, period_s = take.strength * smoothstep(3 * (1 - away / radius)), rng.uniform(0.6, 2.2)

    def blink(canvas, time_s):
        if time_s >= ONSET_S and time_s % period_s < period_s / 2:
            _whiten(canvas, glow)

    return Script(scenery=[blink], walker_enters_s=ONSET_S + 4, lasts_s=22)


def sign(take, rng):
    """A window's light, or a sign, changes every few seconds."""
    width, height = (rng.uniform(0.04, 0.2, 2) * (take.width, take.height)).astype(int).tolist()
    left, top = rng.integers(take.width - width), rng.integers(take.height // 2)
    colours = rng.uniform(
        (15, -25, -25),
        (200, 25, 25),
        (
            8,
            3,
        ),
    ).astype(np.float32)
    patterns = [12 * texture(rng, width, height, take.width / 40) for _ in colours]
    period_s = rng.uniform(2.5, 7)

    def show(canvas, time_s):
        shown = max(0, math.ceil((time_s - ONSET_S) / period_s)) % len(colours)
        patch = canvas.yuv[:, top : top + height, left : left + width]
        patch[:] = colours[shown, :, None, None]
        patch[0] += patterns[shown]

    return Script(scenery=[show], walker_enters_s=ONSET_S + 4)


def real_scenery(take, rng):
    """Nothing is added: the backdrop's own trees or water are the disturbance."""
    return Script(walker_enters_s=ONSET_S + 4, lasts_s=30)


def shake(take, rng):
    """A camera that was still starts to shake by up to 2 pixels either way."""

    def jolt(canvas, time_s):
        if time_s >= ONSET_S:
            dx, dy = rng.uniform(-2, 2, 2) * take.strength
            for plane in canvas.yuv:
                plane[:] = cv2.warpAffine(
                    plane,
                    np.float32([[1, 0, dx], [0, 1, dy]]),
                    (take.width, take.height),
                    borderMode=cv2.BORDER_REPLICATE,
                )

    return Script(after=[jolt], walker_enters_s=ONSET_S + rng.uniform(1, 5), lasts_s=20)


def clock(take, rng):
    """A burnt-in clock runs through midnight, when every digit changes."""
    scale = take.strength * take.width / 640
    origin = round(0.03 * take.width), round(rng.choice([0.08, 0.96]) * take.height)
    starts_s = 86400 - rng.uniform(9, 14)

    def stamp(canvas, time_s):
        day, second = divmod(int(starts_s + time_s), 86400)
        text = f"2031-05-{19 + day} {second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
        ink = np.zeros((take.height, take.width), np.uint8)
        cv2.putText(ink, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, 255, round(1 + scale))
        canvas.yuv *= cv2.dilate(ink, None) < 128
        _whiten(canvas, ink / np.float32(255))

    return Script(after=[stamp], walker_enters_s=ONSET_S + 4, lasts_s=30)


def keyframes(take, rng):
    """Every 2 s the picture turns sharp, with a new error in each block, and then goes soft."""
    blocks = [
        np.kron(rng.normal(0, 3, (take.height // 8 + 1, take.width // 8 + 1)), np.ones((8, 8)))
        for _ in range(5)
    ]

    def pulse(canvas, time_s):
        keyframe, age_s = divmod(time_s, 2.0)
        luma, fresh = canvas.yuv[0], math.exp(-age_s / 0.3)
        luma += take.strength * (1 - fresh) * (cv2.blur(luma, (3, 3)) - luma)
        errors = blocks[int(keyframe) % len(blocks)][: take.height, : take.width]
        luma += take.strength * (errors + 5 * fresh)
        canvas.noise *= 0.3 + fresh

    return Script(after=[pulse], walker_enters_s=ONSET_S + 4, lasts_s=20)


def glitches(take, rng):
    """Lost packets spoil a strip of blocks for up to half a second, every few seconds."""
    spoilt = [
        (ONSET_S + 4 * n + rng.random(), rng.uniform(0.1, 0.5), *rng.random(3)) for n in range(3)
    ]

    def spoil(canvas, time_s):
        for start_s, length_s, x, y, length in spoilt:
            if 0 <= time_s - start_s < length_s:
                left, top = int(x * take.width) // 16 * 16, int(y * take.height) // 16 * 16
                strip = canvas.yuv[:, top : top + 16, left : left + 16 + 16 * int(5 * length)]
                strip[:] = np.reshape((200 * length, 60 * x - 30, 60 * y - 30), (3, 1, 1))

    return Script(after=[spoil], walker_enters_s=ONSET_S + 2)


def starved_encoder(take, rng):
    """A dim and grainy scene, through real H.264 at too low a bit rate."""

    def dim(canvas, _time_s):
        canvas.yuv *= 0.35
        canvas.noise = 4.0

    crf = round(20 + 10 * take.strength)
    return Script(after=[dim], walker_enters_s=ONSET_S + 4, lasts_s=25, crf=crf)


def _whiten(canvas, cover, luma=215):
    canvas.yuv *= 1 - cover
    canvas.yuv[0] += luma * cover
