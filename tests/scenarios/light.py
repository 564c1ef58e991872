"""Changes of the light, and of the camera's response to it. Each returns a Script."""

import math

import cv2
import numpy as np

from tests.scenarios.backdrops import texture
from tests.scenarios.stage import Script, ramp, smoothstep

ONSET_S = 6.0


def cloud(take, rng):
    """A soft shadow, 45% darker and about half the picture wide, crosses in 3 s."""
    x, y = take.grid()
    across = (x if rng.random() < 0.5 else 1 - x) + rng.uniform(-0.3, 0.3) * (y - 0.5)
    across = across + 0.03 * texture(rng, take.width, take.height, take.width / 5)

    def shade(canvas, time_s):
        if ONSET_S < time_s < ONSET_S + 3:
            centre = 2.2 * ramp(time_s, ONSET_S, 3) - 0.6
            canvas.yuv *= 1 - 0.45 * take.strength * smoothstep((0.4 - abs(across - centre)) / 0.2)

    return Script(after=[shade], walker_enters_s=ONSET_S + 1)


def headlights(take, rng, *, gain=1.2, radius=0.22):
    """At dusk, a patch that adds `gain` times its surroundings' light sweeps across in 3 s."""
    x, y = take.grid()
    x, row = x if rng.random() < 0.5 else 1 - x, rng.uniform(0.5, 0.75)

    def sweep(canvas, time_s):
        canvas.yuv *= 0.5
        canvas.noise = 2.0
        if ONSET_S < time_s < ONSET_S + 3:
            centre = 1.5 * ramp(time_s, ONSET_S, 3) - 0.25
            beam = smoothstep((1 - np.hypot(x - centre, y - row) / radius) / 0.6)
            canvas.yuv *= 1 + gain * take.strength * beam
            canvas.yuv[0] += 8 * take.strength * beam

    return Script(after=[sweep], walker_enters_s=ONSET_S + 1)


def dapple(take, rng):
    """The sun comes out, and a tree's shadow sways on the ground."""
    width, height = take.width, take.height
    x, y = take.grid()
    crown = 1 - np.hypot((x - rng.uniform(0.2, 0.8)) / 0.3, (y - 0.75) / 0.2)
    leaves = smoothstep(1.5 * texture(rng, width, height, width / 25) + 0.5) * smoothstep(4 * crown)
    sway_hz = rng.uniform(0.3, 0.8)

    def shade(canvas, time_s):
        dx = 0.012 * width * math.sin(2 * math.pi * sway_hz * time_s)
        cover = cv2.warpAffine(leaves, np.float32([[1, 0, dx], [0, 1, 0]]), (width, height))
        canvas.yuv *= 1 - 0.4 * take.strength * ramp(time_s, ONSET_S, 3) * cover

    return Script(scenery=[shade], walker_enters_s=ONSET_S + 4, lasts_s=20)


def lamp(take, rng, *, on):
    """A warm lamp, switched between two frames: nearly 3 times the light near it, less far off."""
    x, y = take.grid()
    spread = ((x - rng.uniform(0.2, 0.8)) ** 2 + (y - rng.uniform(0.2, 0.6)) ** 2) / 0.35**2
    unlit = 1 - take.strength * (0.15 + 0.5 / (1 + spread))

    def switch(canvas, time_s):
        canvas.noise = 2.0
        if (time_s >= ONSET_S) != on:
            canvas.yuv *= unlit
            canvas.yuv[1] += 0.1 * (1 - unlit) * canvas.yuv[0]
            canvas.yuv[2] -= 0.08 * (1 - unlit) * canvas.yuv[0]

    return Script(after=[switch], walker_enters_s=ONSET_S + rng.uniform(-0.4, 0.4))


def gain_step(take, rng):
    """Gain x1.5 in half a second. The highlights clip."""
    return _gain(lambda t: 1 + 0.5 * take.strength * ramp(t, ONSET_S, 0.5), ONSET_S + 0.1)


def hunting(take, rng):
    """The gain swings by 20% either way for a minute."""
    period_s = 60 / rng.integers(15, 40)

    def gain(time_s):
        phase = 2 * math.pi * 60 * ramp(time_s, ONSET_S, 60) / period_s
        return 1 + 0.2 * take.strength * math.sin(phase)

    return _gain(gain, ONSET_S + rng.uniform(5, 45), lasts_s=ONSET_S + 63)


def settling(take, rng):
    """The camera starts far too dark or too bright, and overshoots before it settles."""
    error = take.strength * rng.choice([-1.2, 0.7])
    return _gain(lambda t: math.exp(error * math.exp(-t / 0.6) * math.cos(2 * t)), 3.0)


def white_balance(take, rng):
    """Red gains 20% and blue loses 20%, or the reverse, in half a second."""
    to_rgb = np.array([[1, 0, 1.371], [1, -0.336, -0.698], [1, 1.732, 0]], np.float32)
    shift = take.strength * rng.choice([-0.2, 0.2])

    def rebalance(canvas, time_s):
        if amount := shift * ramp(time_s, ONSET_S, 0.5):
            gains = np.diag(np.float32([1 + amount, 1, 1 - amount]))
            canvas.yuv = np.tensordot(np.linalg.inv(to_rgb) @ gains @ to_rgb, canvas.yuv, 1)

    return Script(after=[rebalance], walker_enters_s=ONSET_S + 0.1)


def infrared(take, rng):
    """Colour goes; foliage and dyes turn pale; the lamp lights the middle; exposure settles."""
    x, y = take.grid()
    patchy = 0.1 * texture(rng, take.width, take.height, take.width / 6)
    falloff = 1 + take.strength * (0.15 - 1.1 * ((x - 0.5) ** 2 + (y - 0.6) ** 2) + patchy)
    error = take.strength * rng.choice([-0.7, 0.45])

    def switch(canvas, time_s):
        if time_s >= ONSET_S:
            luma, blue, red = canvas.yuv
            toned = 219 * (np.maximum(luma, 0) / 219) ** np.float32(1 - 0.25 * take.strength)
            toned += take.strength * (0.5 * abs(red) - 0.9 * blue)
            gain = math.exp(error * (1 - ramp(time_s, ONSET_S, 2)) ** 2)
            canvas.yuv[0], canvas.yuv[1:] = toned * falloff * gain, 0
            canvas.noise = 3.0

    return Script(after=[switch], walker_enters_s=ONSET_S + rng.uniform(0, 1.5))


def night(take, rng):
    """20% brightness, with noise rising from sigma 2 to 8 in 10 s."""

    def darken(canvas, time_s):
        canvas.yuv *= 0.2
        canvas.noise = 2 + 6 * take.strength * ramp(time_s, ONSET_S, 10)

    return Script(
        after=[darken], walker_enters_s=ONSET_S + rng.uniform(4, 12), lasts_s=ONSET_S + 20
    )


def fog(take, rng):
    """In 15 s it leaves a quarter of the contrast, under a bright veil."""

    def veil(canvas, time_s):
        thickness = 0.75 * take.strength * ramp(time_s, ONSET_S, 15)
        canvas.yuv *= 1 - thickness
        canvas.yuv[0] += 170 * thickness

    return Script(after=[veil], walker_enters_s=ONSET_S + rng.uniform(14, 20), lasts_s=ONSET_S + 22)


def _gain(gain, walker_enters_s, lasts_s=0.0):
    def amplify(canvas, time_s):
        canvas.yuv *= gain(time_s)

    return Script(after=[amplify], walker_enters_s=walker_enters_s, lasts_s=lasts_s)
