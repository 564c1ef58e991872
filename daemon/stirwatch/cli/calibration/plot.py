"""The densities and the decision boundary, as an SVG picture."""

import numpy as np

from segcore import z_boundary
from segcore.bayes import Tabulated
from stirwatch.cli.calibration.advice import FOREGROUND_PRIOR, Advice
from stirwatch.model.sampling import TOP_Z

_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 780, 70, 420
_DECADES = 7
_STEPS = 64


def plot(advice: Advice, current_sensitivity: float) -> str:
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 470" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="800" height="470" fill="white"/>',
        _text(_LEFT, 24, "Share of pixel pairs at each z-value", "start"),
        _text((_LEFT + _RIGHT) / 2, 460, "smoothed z-value: foreground is right of the line"),
    ]
    for decade in range(_DECADES + 1):
        y = _y(10.0**-decade)
        parts.append(f'<path d="M{_LEFT} {y:.0f}H{_RIGHT}" stroke="#ddd"/>')
        parts.append(_text(_LEFT - 8, y + 4, f"1e-{decade}" if decade else "1", "end"))
    parts += [
        _text(_x(z), _BOTTOM + 18, str(z)) for z in range(0, int(TOP_Z) + 1, 1 + int(TOP_Z) // 16)
    ]

    parts.append(_curve(advice.background, 1 - FOREGROUND_PRIOR, "#1f6fb4"))
    parts.append(_text(_RIGHT, 24, "background", "end", "#1f6fb4"))
    if advice.foreground is not None:
        parts.append(_curve(advice.foreground, FOREGROUND_PRIOR, "#c8501e"))
        parts.append(_text(_RIGHT - 100, 24, "movers, at a prior of 1%", "end", "#c8501e"))
    for label, sensitivity, y, colour in (
        ("now", current_sensitivity, _TOP - 20, "#888"),
        ("suggested", advice.sensitivity, _TOP - 5, "black"),
    ):
        x = _x(z_boundary(sensitivity))
        parts.append(f'<path d="M{x:.0f} {_TOP}V{_BOTTOM}" stroke="{colour}"/>')
        parts.append(_text(x, y, f"{label}: {sensitivity:g}", colour=colour))
    return "\n".join([*parts, "</svg>\n"])


def _curve(density: Tabulated, prior: float, colour: str) -> str:
    edges = np.linspace(0, TOP_Z, _STEPS + 1)
    shares = prior * np.diff(density.cdf(edges))
    steps = (f"V{_y(share):.1f}H{_x(z):.1f}" for share, z in zip(shares, edges[1:], strict=True))
    outline = f"M{_LEFT} {_BOTTOM}{''.join(steps)}V{_BOTTOM}"
    return f'<path d="{outline}" stroke="{colour}" fill="{colour}" fill-opacity="0.25"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "black") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def _x(z: float) -> float:
    return _LEFT + (_RIGHT - _LEFT) * z / TOP_Z


def _y(share: float) -> float:
    return float(_TOP - (_BOTTOM - _TOP) * np.log10(max(share, 10.0**-_DECADES)) / _DECADES)
