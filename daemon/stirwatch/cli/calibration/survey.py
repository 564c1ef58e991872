"""One pass of detection over footage, counting the z-values that it meets."""

from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from segcore import z_boundary
from stirwatch.cli.scan_outputs import Scan
from stirwatch.model.observation import Analysis, Observation, Reason
from stirwatch.model.polygons import rasterise
from stirwatch.model.video import Source
from stirwatch.settings.root import Settings

Counts = NDArray[np.int64]

BINS = 512
TOP_Z = 1.5 * z_boundary(0.0)  # the last bin takes all above it
EDGES = np.linspace(0, TOP_Z, BINS + 1)
_BLOCK_S = 2.0


@dataclass
class Survey:
    """Histograms have a row for the picture, then one for each zone. Ignored areas are left out."""

    blocks: list[Counts] = field(default_factory=list)  # every pair, a few seconds at a time
    movers: Counts | None = None  # the pairs in the masks of confirmed movers
    events: int = 0
    largest_mover: float = 0.0
    watched_s: float = 0.0


def survey(source: Source, settings: Settings) -> Survey:
    found, scan = Survey(), Scan(settings)
    regions = cache(partial(_regions, settings))
    live_since_s: float | None = None

    def count(analysis: Analysis) -> None:
        nonlocal live_since_s
        seen = analysis.observation
        if seen.result.learning:
            return
        live_since_s = seen.offset_s if live_since_s is None else live_since_s
        found.watched_s = seen.offset_s - live_since_s
        z_values = scan.analyser.segmenter.z_values()
        bins = np.minimum(z_values * (BINS / TOP_Z), BINS - 1).astype(np.intp)
        areas = regions(*bins.shape)
        if found.watched_s >= _BLOCK_S * len(found.blocks):
            found.blocks.append(np.zeros((len(areas), BINS), np.int64))
        found.blocks[-1] += _histograms(bins, areas)
        if seen.reason is Reason.MOTION:
            _count_movers(found, seen, bins, areas)

    scan.analyser.watched.subscribe(count)
    scan.run(source)
    found.events = scan.stats.totals()[0].get("events", 0)
    return found


def _regions(settings: Settings, rows: int, pairs: int) -> NDArray[np.bool_]:
    detection = settings.detection
    watched = np.ones((rows, pairs), np.bool_)
    for area in (*detection.ignore.values(), *settings.privacy.values()):
        watched &= ~rasterise(area.points, pairs, rows)
    zones = (rasterise(zone.points, pairs, rows) & watched for zone in detection.zones.values())
    return np.array([watched, *zones])


def _count_movers(
    found: Survey, seen: Observation, bins: NDArray[np.intp], regions: NDArray[np.bool_]
) -> None:
    rows, pairs = bins.shape
    boxed = np.zeros(bins.shape, np.bool_)
    for mover in seen.movers:
        x, y, width, height = mover.box
        boxed[
            round(y * rows) : round((y + height) * rows),
            round(x * pairs) : round((x + width) * pairs),
        ] = True
        found.largest_mover = max(found.largest_mover, mover.area)
    counts = _histograms(bins, regions & boxed & (seen.result.mask[:, ::2] > 0))
    found.movers = counts if found.movers is None else found.movers + counts


def _histograms(bins: NDArray[np.intp], regions: NDArray[np.bool_]) -> Counts:
    return np.array([np.bincount(bins[region], minlength=BINS) for region in regions])
