"""From histograms of z-values to a sensitivity, with its predicted and measured error rates."""

from dataclasses import dataclass

import numpy as np

from segcore import z_boundary
from segcore.bayes import Decision, Tabulated
from stirwatch.cli.calibration.survey import Survey
from stirwatch.model.sampling import BINS, TOP_Z

# The ends of the scale are left for people to choose: they leave no margin for other weather.
SENSITIVITIES = [step / 20 for step in range(2, 19)]
FALSE_RATE_ALLOWED = 1e-4  # pairs this sparse don't join into blobs
FOREGROUND_PRIOR = 0.01  # the share of an unattended camera's pairs that movers cover
EDGES = np.linspace(0, TOP_Z, BINS + 1)
_LEARNT_SHARE = 2 / 3
_MIN_MOVER_PAIRS = 1000


@dataclass(frozen=True)
class Advice:
    sensitivity: float
    background: Tabulated
    foreground: Tabulated | None
    predicted_false_rate: float
    held_out_false_rate: float  # on the last third of the quiet footage, which wasn't fitted

    @property
    def boundary(self) -> float:
        return z_boundary(self.sensitivity)

    @property
    def predicted_miss_rate(self) -> float | None:
        return None if self.foreground is None else float(self.foreground.cdf(self.boundary))


def advise(quiet: Survey, motion: Survey | None, region: int) -> Advice | None:
    """For the picture (region 0) or a zone. None if all of the region is ignored."""
    blocks = np.array([sample.pairs[region] for sample in quiet.samples])
    split = round(_LEARNT_SHARE * len(blocks))
    learnt, held_out = blocks[:split].sum(axis=0), blocks[split:].sum(axis=0)
    if not learnt.any():
        return None
    background, foreground = Tabulated.from_histogram(learnt, EDGES), None
    if motion is not None:
        counts = np.sum([sample.movers[region] for sample in motion.samples], axis=0)
        if counts.sum() >= _MIN_MOVER_PAIRS:
            foreground = Tabulated.from_histogram(counts, EDGES)

    if foreground is None:
        safe = (s for s in SENSITIVITIES if _share_above(background, s) <= FALSE_RATE_ALLOWED)
        sensitivity = max(safe, default=SENSITIVITIES[0])
    else:
        decision = Decision(background, foreground, FOREGROUND_PRIOR)
        sensitivity = min(SENSITIVITIES, key=lambda s: decision.error_above(z_boundary(s)))
    return Advice(
        sensitivity,
        background,
        foreground,
        _share_above(background, sensitivity),
        _share_above(Tabulated.from_histogram(held_out, EDGES), sensitivity),
    )


def _share_above(density: Tabulated, sensitivity: float) -> float:
    return max(0.0, 1 - float(density.cdf(z_boundary(sensitivity))))
