"""Fit the weights of a track's score: `python -m tests.scenarios.fit FOLDER`.

The folder keeps the segmenter's blobs, which take most of the time; empty it when the segmenter
or the scenes change. Tracks depend a little on the weights, so copy the printed ones into
analysis/evidence.py and fit again, until they settle.
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from stirwatch.analysis.evidence import PRIOR, WEIGHTS
from tests.scenarios.catalogue import training_cases
from tests.scenarios.clips import CLIPS, Clip
from tests.scenarios.examples import COSTS, examples_of
from tests.scenarios.recordings import recording_of
from tests.scenarios.regression import fit, highest, loss

_FOLDS = 5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    cv2.setNumThreads(1)
    subjects = [*map(Clip, CLIPS), *training_cases()]
    subjects += [Clip(name, fps=3) for name in CLIPS if not name.startswith("wallflower")]
    examples = [each for subject in subjects for each in examples_of(recording_of(subject, folder))]
    weights = fit(examples, [PRIOR, *WEIGHTS])
    for name, weight in zip(("prior", *WEIGHTS._fields), weights, strict=True):
        print(f"{name:10}{weight:6.2f}")
    counts = Counter(each.kind for each in examples)
    print(f"\n{'wrong, of':26}", *(f"{f'{counts[kind]} {kind}':>14}" for kind in COSTS), "  loss")
    _report("as fitted", [(examples, weights)])
    scenes = [{scene} for scene in sorted({each.scene for each in examples})]
    alone = list(_left_out(examples, "scene", scenes, weights))
    _report("each scene left out", alone)
    takes = sorted({each.take for each in examples})
    folds = [set(takes[fold::_FOLDS]) for fold in range(_FOLDS)]
    _report("each fifth of takes out", _left_out(examples, "take", folds, weights))
    for index, name in enumerate(WEIGHTS._fields, start=1):
        used = np.arange(len(weights)) != index
        _report(f"  and without {name}", _left_out(examples, "take", folds, weights, used))
    print("\nwrong when its scene is left out:")
    for held, own_weights in alone:
        for each in _wrong(held, own_weights):
            if each.kind != "entry":
                print(f"  {each.kind:9}{highest(each, own_weights):6.1f}  {each.name}")


def _left_out(examples, field, groups, start, used=None):
    """The examples of each group, with the weights that all the others give."""
    for group in groups:
        weights = fit([each for each in examples if getattr(each, field) not in group], start, used)
        yield [each for each in examples if getattr(each, field) in group], weights


def _wrong(examples, weights):
    return [each for each in examples if (highest(each, weights) > 0) == (each.kind == "nuisance")]


def _report(title, trials):
    trials = list(trials)
    wrong = Counter(each.kind for trial in trials for each in _wrong(*trial))
    total = sum(loss(*trial) for trial in trials)
    print(f"{title:26}", *(f"{wrong[kind]:14}" for kind in COSTS), f"{total:6.0f}", flush=True)


if __name__ == "__main__":
    main()
