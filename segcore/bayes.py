"""The two-class Bayes decision on one number: background against foreground.

>>> decision = Decision(Normal(0, 1.5), Normal(4, 1.5), foreground_prior=0.25)
>>> [round(x, 3) for x in decision.boundaries()], round(decision.error_probability(), 3)
([2.618], 0.075)
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_erfc = np.vectorize(math.erfc, otypes=[float])


@dataclass(frozen=True)
class Normal:
    mean: float
    sigma: float

    def __post_init__(self) -> None:
        if not (math.isfinite(self.mean) and 0 < self.sigma < math.inf):
            raise ValueError("a normal density needs a finite mean and a positive sigma")

    @classmethod
    def fit(cls, samples: ArrayLike) -> Self:
        values = np.asarray(samples, float)
        return cls(float(values.mean()), float(values.std()))

    def log_pdf(self, x: ArrayLike) -> Floats:
        z = (np.asarray(x, float) - self.mean) / self.sigma
        return np.asarray(-0.5 * z * z - math.log(self.sigma * math.sqrt(2 * math.pi)))

    def pdf(self, x: ArrayLike) -> Floats:
        return np.exp(self.log_pdf(x))

    def cdf(self, x: ArrayLike) -> Floats:
        z = (np.asarray(x, float) - self.mean) / self.sigma
        return np.asarray(0.5 * _erfc(-z / math.sqrt(2)))

    @property
    def knots(self) -> Floats:
        """Points close enough that it crosses another density at most once between two."""
        return self.mean + self.sigma * np.linspace(-40, 40, 8001)


class Tabulated:
    """Straight lines between (x, height) points, zero outside them, scaled to an area of 1.

    An x that is given twice makes a jump.
    """

    def __init__(self, x: ArrayLike, heights: ArrayLike) -> None:
        self.knots: Floats = np.asarray(x, float)
        heights = np.asarray(heights, float)
        if self.knots.ndim != 1 or self.knots.shape != heights.shape or heights.size < 2:
            raise ValueError("a table needs two or more x values, and a height for each")
        widths = np.diff(self.knots)
        if not (np.all(widths >= 0) and np.all(heights >= 0)):
            raise ValueError("a table's x values must not fall, nor its heights be negative")
        areas = np.cumsum([0, *(widths * (heights[:-1] + heights[1:]) / 2)])
        if not 0 < areas[-1] < math.inf:
            raise ValueError("a table must enclose some finite area")
        self._heights, self._areas = heights / areas[-1], areas / areas[-1]

    @classmethod
    def from_histogram(cls, counts: ArrayLike, edges: ArrayLike) -> Self:
        return cls(np.repeat(edges, 2)[1:-1], np.repeat(np.asarray(counts) / np.diff(edges), 2))

    def pdf(self, x: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(x, float), self.knots, self._heights, 0, 0))

    def log_pdf(self, x: ArrayLike) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.pdf(x))

    def cdf(self, x: ArrayLike) -> Floats:
        at = np.clip(np.asarray(x, float), self.knots[0], self.knots[-1])
        before = np.searchsorted(self.knots, at, side="right") - 1
        beyond = (at - self.knots[before]) * (self._heights[before] + self.pdf(at)) / 2
        return np.asarray(self._areas[before] + beyond)


Density = Normal | Tabulated


@dataclass(frozen=True)
class Decision:
    """Decides for the class with the larger posterior, which makes the fewest errors."""

    background: Density
    foreground: Density
    foreground_prior: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < self.foreground_prior < 1:
            raise ValueError(f"the prior must be between 0 and 1, not {self.foreground_prior}")

    def log_odds(self, x: ArrayLike) -> Floats:
        """Of foreground, given x. NaN where neither class can produce x."""
        prior_odds = self.foreground_prior / (1 - self.foreground_prior)
        with np.errstate(invalid="ignore"):
            return self.foreground.log_pdf(x) - self.background.log_pdf(x) + math.log(prior_odds)

    def posterior(self, x: ArrayLike) -> Floats:
        """P(foreground | x). Where neither class can produce x, the prior stands."""
        return np.nan_to_num(0.5 + 0.5 * np.tanh(self.log_odds(x) / 2), nan=self.foreground_prior)

    def is_foreground(self, x: ArrayLike) -> NDArray[np.bool_]:
        return self.posterior(x) > 0.5

    def boundaries(self) -> list[float]:
        """Where the decision changes, in rising order. Across a gap, the gap's upper end."""
        knots = np.union1d(self.background.knots, self.foreground.knots)
        inset = np.diff(knots) * 1e-9
        probes = np.column_stack([knots[:-1] + inset, knots[1:] - inset]).ravel()
        probes = probes[~np.isnan(self.log_odds(probes))]
        decisions = self.is_foreground(probes)
        changes = np.flatnonzero(decisions[:-1] != decisions[1:])
        low, high = probes[changes], probes[changes + 1]
        for _ in range(60):
            middle = (low + high) / 2
            changed = self.is_foreground(middle) != decisions[changes]
            changed &= ~np.isnan(self.log_odds(middle))
            low, high = np.where(changed, low, middle), np.where(changed, middle, high)
        return [float(x) for x in high]

    def error_above(self, threshold: float) -> float:
        """The error probability of calling everything above a threshold foreground instead."""
        false_alarms = (1 - self.foreground_prior) * (1 - self.background.cdf(threshold))
        return float(false_alarms + self.foreground_prior * self.foreground.cdf(threshold))

    def error_probability(self) -> float:
        """Between two boundaries one class is chosen, and all of the other's mass is an error."""
        error, prior = 0.0, self.foreground_prior
        for low, high in pairwise([-math.inf, *self.boundaries(), math.inf]):
            background = (1 - prior) * (self.background.cdf(high) - self.background.cdf(low))
            foreground = prior * (self.foreground.cdf(high) - self.foreground.cdf(low))
            error += min(float(background), float(foreground))
        return error
