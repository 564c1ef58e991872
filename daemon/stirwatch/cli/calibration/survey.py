"""Samples of z-values, from one pass of detection over a file or from the running camera."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from stirwatch.model.observation import Analysis
from stirwatch.model.sampling import Sample
from stirwatch.model.video import Source
from stirwatch.outputs.socket.client import ask
from stirwatch.settings.root import Settings

SAMPLE_S = 2.0


@dataclass(frozen=True)
class Survey:
    samples: list[Sample]  # each of SAMPLE_S, and none empty
    events: int = 0


def survey(source: Source, settings: Settings) -> Survey:
    from stirwatch.analysis.sampling import Sampler
    from stirwatch.cli.scan_outputs import Scan

    scan, samples, due_s = Scan(settings), [], math.inf
    sampler = Sampler(settings, lambda: scan.analyser.segmenter.z_values())

    def count(analysis: Analysis) -> None:
        nonlocal due_s
        if (offset_s := analysis.observation.offset_s) >= due_s:
            samples.append(sampler.take())
        if not offset_s < due_s < math.inf:
            due_s = offset_s + SAMPLE_S
        sampler.add(analysis)

    scan.analyser.analysed.subscribe(count)
    scan.run(source)
    samples.append(sampler.take())
    return Survey(
        [each for each in samples if each.frames], scan.stats.totals()[0].get("events", 0)
    )


def live_samples(socket_path: Path, duration_s: float) -> Iterator[Sample]:
    """The daemon counts, since only it has the camera, and pictures that nothing has re-encoded."""
    for _ in range(math.ceil(duration_s / SAMPLE_S)):
        yield msgspec.convert(ask(socket_path, "sample", duration_s=SAMPLE_S)["sample"], Sample)
